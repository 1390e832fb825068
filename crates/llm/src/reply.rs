//! Defines a model's reply.

use rebound_base::json::rewrite_strings;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::delta::accumulate;
use crate::{Block, ToolCall};

/// A model's reply, or a piece of one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// The text as it came. [`Reply::text`] gives it as it is shown.
    pub content: String,
    /// The model's reasoning.
    pub thinking: String,
    /// The calls that it asks for.
    pub calls: Vec<ToolCall>,
    /// Why it ended, in the server's word, such as "stop" or "length".
    pub done_reason: String,
    /// How many tokens the prompt had.
    pub prompt_tokens: u32,
    /// How many tokens the model generated.
    pub reply_tokens: u32,
    /// How many milliseconds the server took to load the model.
    pub load_ms: u64,
    /// What the server must get back with the reply, such as signatures, in its own format. It is null if there is nothing.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub original: Value,
    /// The parts of it that Rebound passes on without following them, each in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<String>,
}

impl Reply {
    /// The `done_reason` of a reply that Rebound itself cut off.
    pub const REPEATING: &str = "repeating";

    /// The `done_reason` of a reply in which the model declines.
    pub const REFUSAL: &str = "refusal";

    /// Whether the reply must stand as it is: the model has declined, or its server has paused it for the client to resume.
    pub fn is_beyond_correction(&self) -> bool {
        self.done_reason == Self::REFUSAL || self.done_reason == "pause_turn"
    }

    /// Gives its text and its calls as the blocks of a message.
    pub fn blocks(&self) -> Vec<Block> {
        let calls = self.calls.iter().cloned().map(Block::Call);
        [Block::Thinking(self.thinking.clone()), Block::Text(self.content.clone())].into_iter().chain(calls).collect()
    }

    /// Makes a reply that has only this text.
    pub fn saying(content: impl Into<String>) -> Self {
        Self { content: content.into(), ..Self::default() }
    }

    /// Adds the next piece of the stream. Only the last piece has the reason and the counts.
    pub fn append(&mut self, piece: Self) {
        self.content.push_str(&piece.content);
        self.thinking.push_str(&piece.thinking);
        self.calls.extend(piece.calls);
        self.unread.extend(piece.unread);
        accumulate(&mut self.original, piece.original);
        self.done_reason = piece.done_reason;
        (self.prompt_tokens, self.reply_tokens, self.load_ms) =
            (piece.prompt_tokens, piece.reply_tokens, piece.load_ms);
    }

    /// Replaces its content, its thinking and each text in its calls' arguments with what `rewrite` makes of them.
    pub fn rewrite(&mut self, rewrite: &dyn Fn(&str) -> String) {
        (self.content, self.thinking) = (rewrite(&self.content), rewrite(&self.thinking));
        let arguments = self.calls.iter_mut().flat_map(|call| call.function.arguments.values_mut());
        arguments.chain([&mut self.original]).for_each(|value| rewrite_strings(value, rewrite));
    }

    /// Whether it was cut off, by the token limit or for repeating itself. A cut reply can hold a call that looks whole
    /// but has half a value.
    pub fn is_cut(&self) -> bool {
        self.done_reason == "length" || self.done_reason == Self::REPEATING
    }

    /// Counts the tokens of the prompt and the reply together.
    pub fn tokens(&self) -> u64 {
        u64::from(self.prompt_tokens) + u64::from(self.reply_tokens)
    }

    /// Gives the content to show, without the thought markers that Gemma 4 sometimes leaks.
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
