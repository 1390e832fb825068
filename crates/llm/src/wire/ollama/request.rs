//! The JSON of a request to `/api/chat`.

use rebound_base::versioned::compact;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Message, ModelSetup, Prompt, ToolCall, ToolDefinition};

#[derive(Serialize, Deserialize)]
struct ChatRequest {
    model: String,
    stream: bool,
    /// Always sent: left out, it means "on".
    think: bool,
    /// Off, with `shift`, so that an overflow is an error. Ollama would otherwise drop the question silently.
    truncate: bool,
    shift: bool,
    keep_alive: String,
    options: Options,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tools: Vec<OfferedTool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    format: Option<Value>,
    messages: Vec<ChatMessage>,
}

#[derive(Serialize, Deserialize)]
struct Options {
    num_ctx: u32,
    num_predict: u32,
    seed: u32,
    temperature: f64,
}

#[derive(Serialize, Deserialize)]
struct OfferedTool {
    #[serde(rename = "type")]
    kind: String,
    function: Function,
}

#[derive(Serialize, Deserialize)]
struct Function {
    name: String,
    description: String,
    parameters: Value,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    System,
    User,
    #[default]
    Assistant,
    Tool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ChatMessage {
    role: Role,
    content: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    thinking: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolCall>,
    #[serde(skip_serializing_if = "String::is_empty")]
    tool_name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    tool_call_id: String,
}

pub(super) fn write(model: &ModelSetup, prompt: &Prompt) -> String {
    compact(&ChatRequest {
        model: model.name.clone(),
        stream: true,
        think: model.think,
        truncate: false,
        shift: false,
        keep_alive: "30m".into(),
        options: Options {
            num_ctx: model.context_tokens,
            num_predict: model.reply_tokens,
            seed: prompt.seed,
            temperature: model.temperature,
        },
        tools: prompt.tools.iter().cloned().map(OfferedTool::from).collect(),
        format: prompt.format.clone(),
        messages: prompt.messages.iter().cloned().map(ChatMessage::from).collect(),
    })
}

pub(super) fn read(body: &str) -> Option<Prompt> {
    let request: ChatRequest = serde_json::from_str(body).ok()?;
    let spec = |Function { name, description, parameters }| ToolDefinition { name, description, parameters };
    Some(Prompt {
        messages: request.messages.into_iter().map(Message::from).collect(),
        tools: request.tools.into_iter().map(|tool| spec(tool.function)).collect(),
        format: request.format,
        seed: request.options.seed,
    })
}

impl From<ToolDefinition> for OfferedTool {
    fn from(ToolDefinition { name, description, parameters, .. }: ToolDefinition) -> Self {
        Self { kind: "function".into(), function: Function { name, description, parameters } }
    }
}

impl ChatMessage {
    pub(super) fn assistant(content: String, thinking: String, tool_calls: Vec<ToolCall>) -> Self {
        Self { content, thinking, tool_calls, ..Self::default() }
    }
}

impl From<Message> for ChatMessage {
    fn from(message: Message) -> Self {
        let saying = |role, content| Self { role, content, ..Self::default() };
        match message {
            Message::System(text) => saying(Role::System, text),
            Message::User(text) => saying(Role::User, text),
            Message::Answer(text) => saying(Role::Assistant, text),
            Message::Calls { thinking, calls } => Self::assistant(String::new(), thinking, calls),
            Message::Result { tool, call_id, text } => {
                Self { tool_name: tool, tool_call_id: call_id, ..saying(Role::Tool, text) }
            }
        }
    }
}

impl From<ChatMessage> for Message {
    fn from(ChatMessage { role, content, thinking, tool_calls, tool_name, tool_call_id }: ChatMessage) -> Self {
        match role {
            Role::System => Self::System(content),
            Role::User => Self::User(content),
            Role::Assistant if tool_calls.is_empty() => Self::Answer(content),
            Role::Assistant => Self::Calls { thinking, calls: tool_calls },
            Role::Tool => Self::Result { tool: tool_name, call_id: tool_call_id, text: content },
        }
    }
}
