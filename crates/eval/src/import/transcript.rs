//! Holds another agent's conversation as turns, whichever format it came in.

use std::mem::take;

use rebound_base::text::{clip, count};
use rebound_core::config::{Scenario, ToolMetadata, ToolSpec};
use rebound_core::tools::classifier;
use rebound_llm::{Block, Message, Reply, Role, ToolMessage};

/// The most turns in one conversation, and the most bytes of text after which no further question joins it. A longer
/// transcript opens in parts, since each answer is traced through all that came before it.
const MAX_TURNS: usize = 5000;
const MAX_BYTES: usize = 8 << 20;

/// One conversation of another agent's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// What the file says of it, such as its task's number.
    pub label: String,
    pub(super) model: String,
    pub(super) system: String,
    pub(super) tools: Vec<ToolSpec>,
    pub(super) turns: Vec<Turn>,
    /// What was left out, in words, each with the number of turns before it.
    pub(super) skipped: Vec<(usize, String)>,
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

/// Splits a message into turns. The tools that its server ran by itself, and any unknown parts, are passed over.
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
            Block::ServerCall(_) | Block::ServerResult(_) | Block::Unknown(_) => {}
        }
    }
    match message.role {
        Role::Assistant if !turns.is_empty() && texts.is_empty() && said.calls.is_empty() => {}
        Role::Assistant => turns.push(Turn::Reply(Reply { content: texts.join("\n"), ..said })),
        Role::User | Role::Tool if !texts.is_empty() || turns.is_empty() => turns.push(Turn::User(texts.join("\n"))),
        Role::User | Role::Tool | Role::System => {}
    }
    turns
}

impl Transcript {
    /// Adds a message. With `goes_on`, it is a further piece of the reply before it.
    pub(super) fn add(&mut self, message: &Message, goes_on: bool) {
        let mut blocks = Vec::new();
        for block in &message.blocks {
            match block {
                Block::ServerCall(call) => blocks.push(Block::Call(call.clone())),
                Block::ServerResult(result) => blocks.push(Block::Result(result.clone())),
                Block::Unknown(_) => self.skipped.extend(block.unread().map(|what| (self.turns.len(), what))),
                other => blocks.push(other.clone()),
            }
        }
        if message.role == Role::System {
            return self.add_system(message.text());
        }
        if blocks.is_empty() && (goes_on || !message.blocks.is_empty()) {
            return;
        }
        for turn in turns_of(&Message::new(message.role, blocks)) {
            match (self.turns.last_mut(), turn) {
                // A log may give each call of one reply a line of its own.
                (Some(Turn::Reply(last)), Turn::Reply(reply))
                    if goes_on || (!last.calls.is_empty() && !reply.calls.is_empty()) =>
                {
                    last.content += if last.content.is_empty() || reply.content.is_empty() { "" } else { "\n\n" };
                    last.append(reply);
                }
                (_, turn) => self.turns.push(turn),
            }
        }
    }

    fn add_system(&mut self, text: String) {
        if self.system.len() + text.len() >= Scenario::MAX_TEXT_LENGTH {
            self.skip("instructions beyond the first 100,000 bytes".into());
        } else if !self.system.contains(&text) {
            self.system += &format!("{}{text}", if self.system.is_empty() { "" } else { "\n\n" });
        }
    }

    /// Notes that something is left out at this point.
    pub(super) fn skip(&mut self, what: String) {
        self.skipped.push((self.turns.len(), what));
    }

    /// Adds the turns of a transcript that follows this one.
    pub(super) fn append(&mut self, later: Self) {
        let before = self.turns.len();
        self.skipped.extend(later.skipped.into_iter().map(|(at, what)| (before + at, what)));
        self.turns.extend(later.turns);
    }

    /// Splits it into parts that are each small enough for one conversation, with their titles. Most have one part.
    pub fn into_parts(mut self) -> Vec<(String, Self)> {
        let (title, turns, skipped) = (self.title(), take(&mut self.turns), take(&mut self.skipped));
        let (mut parts, mut part, mut bytes, mut skipped) =
            (Vec::new(), self.clone(), 0, skipped.into_iter().peekable());
        for (position, turn) in turns.into_iter().enumerate() {
            let is_full = match turn {
                Turn::User(_) => bytes > MAX_BYTES || part.turns.len() >= MAX_TURNS - MAX_TURNS / 5,
                Turn::Reply(_) => part.turns.len() >= MAX_TURNS,
                Turn::Result(_) => false,
            };
            while let Some((_, what)) = skipped.next_if(|(at, _)| *at <= position) {
                part.skip(what);
            }
            if is_full {
                parts.push(std::mem::replace(&mut part, self.clone()));
                part.skip("the earlier turns, which are in another part".into());
                bytes = 0;
            }
            bytes += match &turn {
                Turn::User(text)
                | Turn::Result(ToolMessage { text, .. })
                | Turn::Reply(Reply { content: text, .. }) => text.len(),
            };
            part.turns.push(turn);
        }
        skipped.for_each(|(_, what)| part.skip(what));
        parts.push(part);
        let total = parts.len();
        let title = |number| if total == 1 { title.clone() } else { format!("Part {number} of {total}: {title}") };
        (1..).map(title).zip(parts).collect()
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
}
