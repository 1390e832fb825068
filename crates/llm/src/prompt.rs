//! Defines what a model is asked, in no server's format.

use serde_json::Value;

use crate::Message;

/// Everything that one request shows a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// The tools that the model may call.
    pub tools: Vec<ToolDefinition>,
    /// A JSON Schema that the reply must fit.
    pub format: Option<Value>,
    /// The seed for the model's sampling.
    pub seed: u32,
    /// The request's body, if the prompt was read from one. Writing it again changes only what has been changed here.
    pub original: Option<String>,
}

/// What a model is told about a tool.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolDefinition {
    /// The name by which the model calls it.
    pub name: String,
    /// What it does, in words for the model.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}
