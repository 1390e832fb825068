//! Defines what a model is asked, in no server's format.

use serde_json::Value;

use crate::Message;

/// Everything that one request shows a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// The system text of a request that holds it outside its messages. It is only read, and never written.
    pub instructions: String,
    /// What the request that it was read from demands of the reply.
    pub demand: Demand,
    /// The tools that the model may call.
    pub tools: Vec<ToolDefinition>,
    /// A JSON Schema that the reply must fit.
    pub format: Option<Value>,
    /// The seed for the model's sampling.
    pub seed: u32,
    /// The request's body, if the prompt was read from one. Writing it again changes only what has been changed here.
    pub original: Option<String>,
}

/// What a request demands of its reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Demand {
    /// The model may call or answer as it likes.
    #[default]
    Nothing,
    /// The reply must be a call.
    Call,
    /// An answer must have a form of the client's own, or the model may not call.
    Form,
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
