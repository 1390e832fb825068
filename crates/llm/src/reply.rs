//! A model's reply, or a piece of one.

use rebound_base::json::rewrite_strings;
use serde::{Deserialize, Serialize};

use crate::Invocation;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub content: String,
    pub thinking: String,
    pub calls: Vec<ToolCall>,
    pub done_reason: String,
    pub prompt_tokens: u32,
    pub reply_tokens: u32,
    pub load_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub function: Invocation,
}

impl Reply {
    /// The `done_reason` of a reply that Rebound itself cut off.
    pub const REPEATING: &str = "repeating";

    pub fn saying(content: impl Into<String>) -> Self {
        Self { content: content.into(), ..Self::default() }
    }

    /// Adds the next piece of the stream. Only the last piece has the reason and the counts.
    pub fn append(&mut self, piece: Self) {
        self.content.push_str(&piece.content);
        self.thinking.push_str(&piece.thinking);
        self.calls.extend(piece.calls);
        self.done_reason = piece.done_reason;
        (self.prompt_tokens, self.reply_tokens, self.load_ms) =
            (piece.prompt_tokens, piece.reply_tokens, piece.load_ms);
    }

    /// Replaces its content, its thinking and each text in its calls' arguments with what `rewrite` makes of them.
    pub fn rewrite(&mut self, rewrite: &dyn Fn(&str) -> String) {
        (self.content, self.thinking) = (rewrite(&self.content), rewrite(&self.thinking));
        let arguments = self.calls.iter_mut().flat_map(|call| call.function.arguments.values_mut());
        arguments.for_each(|value| rewrite_strings(value, rewrite));
    }

    /// A cut reply can hold a call that looks whole but has half a value.
    pub fn is_cut(&self) -> bool {
        self.done_reason == "length" || self.done_reason == Self::REPEATING
    }

    pub fn tokens(&self) -> u64 {
        u64::from(self.prompt_tokens) + u64::from(self.reply_tokens)
    }

    /// The content to show, without the thought markers that Gemma 4 sometimes leaks.
    pub fn text(&self) -> String {
        const OPEN: &str = "<|channel>";
        const CLOSE: &str = "<channel|>";
        let content = self.content.trim_start();
        let leaked_thought = content.strip_prefix(OPEN).unwrap_or(content).strip_prefix("thought");
        let answer = leaked_thought.and_then(|thought| thought.split_once(CLOSE)).map_or(content, |(_, answer)| answer);
        answer.replace(OPEN, "").replace(CLOSE, "").trim().to_owned()
    }

    /// Moves `<think>` text that a server left in the content. A template may have opened the tag in the prompt.
    pub fn separate_thinking(&mut self) {
        let content = self.content.trim_start();
        let (thought, rest) = match (content.strip_prefix("<think>"), content.split_once("</think>")) {
            (Some(opened), _) => opened.split_once("</think>").unwrap_or((opened, "")),
            (None, Some((thought, rest))) if !thought.contains("<think>") && !thought.ends_with('`') => (thought, rest),
            _ => return,
        };
        self.thinking.push_str(thought.trim());
        self.content = rest.trim_start().into();
    }
}
