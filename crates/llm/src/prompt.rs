//! What a model is asked, in no server's format.

use serde_json::Value;

use crate::ToolCall;

#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    pub messages: Vec<Message>,
    pub tools: Vec<ToolDefinition>,
    /// A JSON Schema that the reply must fit.
    pub format: Option<Value>,
    /// For the model's sampling.
    pub seed: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    System(String),
    User(String),
    /// An answer that the model gave.
    Answer(String),
    /// Calls that the model made. It has no text: Gemma 4's renderer would put that after the results, where it reads
    /// as the finished answer.
    Calls {
        thinking: String,
        calls: Vec<ToolCall>,
    },
    Result {
        tool: String,
        call_id: String,
        text: String,
    },
}

/// What a model is told about a tool.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolDefinition {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}
