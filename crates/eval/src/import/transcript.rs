//! Holds another agent's conversation as turns, whichever format it came in.

use std::mem::take;

use rebound_base::text::{clip, count, thousands};
use rebound_base::versioned::{ReadError, damaged};
use rebound_core::config::{ToolMetadata, ToolSpec};
use rebound_core::tools::classifier;
use rebound_llm::{Block, Message, Reply, Role, ToolMessage};

const MAX_MESSAGES: usize = 5000;

/// One conversation of another agent's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// What the file says of it, such as its task's number.
    pub label: String,
    pub(super) model: String,
    pub(super) system: String,
    pub(super) tools: Vec<ToolSpec>,
    pub(super) turns: Vec<Turn>,
}

/// One thing that is said in a conversation, apart from its system prompt.
#[derive(Clone, Debug, PartialEq)]
pub enum Turn {
    /// The user says this.
    User(String),
    /// The model replies.
    Reply(Reply),
    /// A tool gives its result.
    Result(ToolMessage),
}

/// Splits a message into turns. A tool that the server runs has its call, its result and the answer in one message.
pub fn turns_of(message: &Message) -> Vec<Turn> {
    let (mut turns, mut said, mut texts) = (Vec::new(), Reply::default(), Vec::new());
    for block in &message.blocks {
        match block {
            Block::Result(result) => {
                if !said.calls.is_empty() {
                    turns.push(Turn::Reply(Reply { content: take(&mut texts).join("\n"), ..take(&mut said) }));
                }
                turns.push(Turn::Result(result.clone()));
            }
            Block::Call(call) => said.calls.push(call.clone()),
            Block::Thinking(text) => said.thinking += text,
            Block::Text(_) | Block::Media(_) => texts.extend(block.text()),
        }
    }
    match message.role {
        Role::Assistant => turns.push(Turn::Reply(Reply { content: texts.join("\n"), ..said })),
        Role::User | Role::Tool if !texts.is_empty() || turns.is_empty() => turns.push(Turn::User(texts.join("\n"))),
        Role::User | Role::Tool | Role::System => {}
    }
    turns
}

impl Transcript {
    pub(super) fn add(&mut self, message: &Message) {
        if message.role == Role::System {
            self.system += &format!("{}{}", if self.system.is_empty() { "" } else { "\n\n" }, message.text());
        }
        for turn in turns_of(message) {
            match (self.turns.last_mut(), turn) {
                // A log may give each call of one reply a line of its own.
                (Some(Turn::Reply(last)), Turn::Reply(reply)) if !last.calls.is_empty() && !reply.calls.is_empty() => {
                    last.content += &reply.content;
                    last.calls.extend(reply.calls);
                }
                (_, turn) => self.turns.push(turn),
            }
        }
    }

    /// Gives the start of its first question, for a title.
    pub fn title(&self) -> String {
        let first =
            self.turns.iter().find_map(|turn| if let Turn::User(text) = turn { Some(text.as_str()) } else { None });
        clip(&first.unwrap_or("Imported conversation").split_whitespace().take(30).collect::<Vec<_>>().join(" "), 80)
    }

    /// Says what it holds, for choosing among many.
    pub fn summary(&self) -> String {
        let has_failed = |ToolMessage { tool, text, is_error, .. }: &ToolMessage| {
            classifier::classify(text, *is_error, ToolMetadata::of(tool, None).effect).is_some()
        };
        let failed =
            self.turns.iter().filter(|turn| matches!(turn, Turn::Result(result) if has_failed(result))).count();
        let parts = [self.label.clone(), count(self.turns.len(), "message"), count(failed, "error")];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
    }

    pub(super) fn check_size(&self) -> Result<(), ReadError> {
        if self.turns.len() > MAX_MESSAGES {
            let [size, limit] = [self.turns.len(), MAX_MESSAGES].map(thousands);
            return Err(damaged(format!("it has {size} messages, and the limit is {limit}")));
        }
        Ok(())
    }
}
