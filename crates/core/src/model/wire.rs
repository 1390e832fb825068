//! The JSON of Ollama's `/api/chat`. Unknown fields are ignored, and every field may be missing or null.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::json::{text_at, too_deep};
use crate::scenario::ToolSpec;
use crate::trace::{Invocation, ModelSetup, Reply, ToolCall};

pub const CHAT_PATH: &str = "/api/chat";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChatRequest {
    pub model: String,
    pub stream: bool,
    /// Always sent: left out, it means "on".
    pub think: bool,
    /// Off, with `shift`, so that an overflow is an error. Ollama would otherwise drop the question silently.
    pub truncate: bool,
    pub shift: bool,
    pub keep_alive: String,
    pub options: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<OfferedTool>,
    pub messages: Vec<Message>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OfferedTool {
    #[serde(rename = "type")]
    kind: String,
    pub function: ToolSpec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub role: Role,
    pub content: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub thinking: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tool_name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tool_call_id: String,
}

impl ChatRequest {
    pub fn new(model: &ModelSetup, messages: Vec<Message>, tools: &[ToolSpec], seed: u32) -> Self {
        Self {
            model: model.name.clone(),
            stream: true,
            think: model.think,
            truncate: false,
            shift: false,
            keep_alive: "30m".into(),
            options: json!({
                "num_ctx": model.context_tokens,
                "num_predict": model.reply_tokens,
                "temperature": model.temperature,
                "seed": seed,
            }),
            tools: tools.iter().map(|tool| OfferedTool { kind: "function".into(), function: tool.clone() }).collect(),
            messages,
        }
    }

    pub fn json(&self) -> String {
        crate::base::document::compact(self)
    }

    /// The same request as a command for a POSIX shell.
    pub fn curl(&self, address: &str) -> String {
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        let url = quoted(&format!("{address}{CHAT_PATH}"));
        format!("curl {url} -H 'Content-Type: application/json' -d {}", quoted(&self.json()))
    }
}

impl Message {
    pub fn new(role: Role, content: &str) -> Self {
        let (thinking, tool_name, tool_call_id) = Default::default();
        Self { role, content: content.into(), thinking, tool_calls: Vec::new(), tool_name, tool_call_id }
    }
}

/// One line of a reply's stream.
#[derive(Debug, PartialEq)]
pub enum Line {
    Piece { piece: Reply, done: bool },
    Error(String),
}

impl Line {
    /// `None` if the text is not a line that Ollama could have sent.
    pub fn parse(text: &str) -> Option<Self> {
        let line: Value =
            serde_json::from_str(text).ok().filter(|line: &Value| line.is_object() && !too_deep(line, 40))?;
        if let Some(error) = error_text(&line) {
            return Some(Self::Error(error));
        }
        let number = |key: &str| line.get(key).and_then(Value::as_u64).unwrap_or(0);
        let tokens = |key: &str| u32::try_from(number(key)).unwrap_or(u32::MAX);
        let calls = line.pointer("/message/tool_calls").and_then(Value::as_array);
        let piece = Reply {
            content: text_at(&line, "/message/content"),
            thinking: text_at(&line, "/message/thinking"),
            calls: calls.into_iter().flatten().map(parse_call).collect(),
            done_reason: text_at(&line, "/done_reason"),
            prompt_tokens: tokens("prompt_eval_count"),
            reply_tokens: tokens("eval_count"),
            load_ms: number("load_duration") / 1_000_000,
        };
        Some(Self::Piece { piece, done: line.get("done") == Some(&Value::Bool(true)) })
    }
}

/// A piece as Ollama would send it.
pub fn encode(piece: &Reply, done: bool) -> Value {
    json!({
        "message": Message {
            thinking: piece.thinking.clone(),
            tool_calls: piece.calls.clone(),
            ..Message::new(Role::Assistant, &piece.content)
        },
        "done": done,
        "done_reason": piece.done_reason,
        "load_duration": piece.load_ms.saturating_mul(1_000_000),
        "prompt_eval_count": piece.prompt_tokens,
        "eval_count": piece.reply_tokens,
    })
}

pub fn encode_line(piece: &Reply, done: bool) -> Vec<u8> {
    format!("{}\n", encode(piece, done)).into_bytes()
}

pub fn error_text(body: &Value) -> Option<String> {
    let error = body.get("error").filter(|error| !error.is_null())?;
    Some(error.as_str().map_or_else(|| error.to_string(), str::to_owned))
}

fn parse_call(call: &Value) -> ToolCall {
    let arguments = match call.pointer("/function/arguments") {
        Some(Value::Object(arguments)) => arguments.clone(),
        None | Some(Value::Null) => Default::default(),
        // Ollama refuses a history whose arguments are not an object; the dispatcher will name this key.
        Some(other) => [("arguments".to_owned(), other.clone())].into_iter().collect(),
    };
    ToolCall { id: text_at(call, "/id"), function: Invocation { name: text_at(call, "/function/name"), arguments } }
}
