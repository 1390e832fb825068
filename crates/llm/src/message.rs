//! Defines a message of a conversation as a list of blocks, in no server's format.

use rebound_base::json::text_at;
use rebound_base::text::clip;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Invocation;

/// One message of a prompt.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// Who the message is from.
    pub role: Role,
    /// What it holds, in order.
    pub blocks: Vec<Block>,
    /// The JSON that it was read from, or null if Rebound wrote it. Writing the message again keeps every field of this
    /// that the blocks do not change, so fields that Rebound does not understand pass through.
    pub original: Value,
}

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The agent's author gives instructions.
    System,
    /// The user speaks.
    User,
    /// The model replies.
    Assistant,
    /// A tool gives its result.
    Tool,
}

/// One part of a message.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// Plain text.
    Text(String),
    /// The model's reasoning.
    Thinking(String),
    /// A call that the model makes.
    Call(ToolCall),
    /// The result of a call.
    Result(ToolMessage),
    /// An image, a sound or a file, as its JSON came.
    Media(Value),
    /// A call to a tool that the model's server runs itself.
    ServerCall(ToolCall),
    /// The result of such a call.
    ServerResult(ToolMessage),
    /// A part of this type, which Rebound cannot read.
    Unknown(String),
}

/// A call in a reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// The id that ties its result to it. It is empty if the server gave none.
    pub id: String,
    /// The tool and its arguments.
    pub function: Invocation,
}

/// What a model is told about one of its calls.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolMessage {
    /// The id of the call, or nothing if the format gave none.
    pub call_id: String,
    /// The name of the tool, or nothing if the format gave none.
    pub tool: String,
    /// The result as text.
    pub text: String,
    /// Whether the message is flagged as an error. Most formats have no such flag.
    pub is_error: bool,
    /// The images and files in it, as their JSON came. The text has a placeholder for each.
    pub media: Vec<Value>,
}

/// What stands in a text for an image, a sound and any other file.
const PLACEHOLDERS: [&str; 3] = ["[image]", "[audio]", "[file]"];

/// Whether a message's text stands for an image or a file, from which a model may know what Rebound cannot see.
pub fn mentions_media(text: &str) -> bool {
    PLACEHOLDERS.iter().any(|placeholder| text.contains(placeholder))
}

impl Role {
    /// Gives the word that chat formats use for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
        }
    }
}

impl Message {
    /// Makes a message of Rebound's own from its blocks.
    pub fn new(role: Role, blocks: Vec<Block>) -> Self {
        Self { role, blocks, original: Value::Null }
    }

    /// Makes a message that holds one text.
    pub fn saying(role: Role, text: impl Into<String>) -> Self {
        Self::new(role, vec![Block::Text(text.into())])
    }

    /// Joins its texts and results, a line for each, with a placeholder for any media.
    pub fn text(&self) -> String {
        self.blocks.iter().filter_map(Block::text).collect::<Vec<_>>().join("\n")
    }

    /// Joins the model's reasoning.
    pub fn thinking(&self) -> String {
        self.blocks.iter().filter_map(|it| if let Block::Thinking(text) = it { Some(&**text) } else { None }).collect()
    }

    /// Lists the calls that it makes.
    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.blocks.iter().filter_map(|it| if let Block::Call(call) = it { Some(call) } else { None })
    }

    /// Lists the results that it holds.
    pub fn results(&self) -> impl DoubleEndedIterator<Item = &ToolMessage> {
        self.blocks.iter().filter_map(|it| if let Block::Result(result) = it { Some(result) } else { None })
    }
}

impl Block {
    /// Gives the block as a reader sees it, with a placeholder for media. Calls and reasoning have no such text.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Text(text) | Self::Result(ToolMessage { text, .. }) => Some(text.clone()),
            Self::Media(media) => {
                let (kind, [image, audio, file]) = (text_at(media, "/type"), PLACEHOLDERS);
                Some(
                    if kind.contains("image") {
                        image
                    } else if kind.contains("audio") {
                        audio
                    } else {
                        file
                    }
                    .into(),
                )
            }
            Self::Thinking(_) | Self::Call(_) | Self::ServerCall(_) | Self::ServerResult(_) | Self::Unknown(_) => None,
        }
    }

    /// Describes the block, if it is one that Rebound passes on without following it.
    pub fn unread(&self) -> Option<String> {
        match self {
            Self::ServerCall(call) => {
                Some(format!("a call to {}, which the server ran", clip(&call.function.name, 60)))
            }
            Self::Unknown(kind) => Some(format!("a part of the type “{}”", clip(kind, 60))),
            _ => None,
        }
    }
}
