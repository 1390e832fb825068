//! The JSON of a request to `/v1/chat/completions`.

use rebound_base::json::{Object, array_at, text_at};
use rebound_base::versioned::compact;
use serde_json::{Value, json};
use siphasher::sip::SipHasher13;

use crate::{Invocation, Message, ModelSetup, Prompt, ToolCall, ToolDefinition};

pub(super) fn write(model: &ModelSetup, prompt: &Prompt) -> String {
    let mut body = Object::new();
    let mut set = |name: &str, value: Value| body.insert(name.into(), value);
    set("model", model.name.as_str().into());
    set("stream", true.into());
    set("stream_options", json!({ "include_usage": true }));
    set("max_tokens", model.reply_tokens.into());
    set("temperature", model.temperature.into());
    set("seed", prompt.seed.into());
    if !model.think {
        // Not `reasoning_effort`, which servers that lack its value "none" refuse.
        set("chat_template_kwargs", json!({ "enable_thinking": false }));
    }
    // A server cannot hold a reply to a schema and to its own grammar for calls at once.
    if let Some(schema) = &prompt.format {
        set("response_format", json!({ "type": "json_schema", "json_schema": { "name": "reply", "schema": schema } }));
    } else if !prompt.tools.is_empty() {
        set("tools", prompt.tools.iter().map(offered).collect());
    }
    set("messages", prompt.messages.iter().map(message).collect());
    compact(&body)
}

fn offered(ToolDefinition { name, description, parameters, .. }: &ToolDefinition) -> Value {
    json!({ "type": "function", "function": { "name": name, "description": description, "parameters": parameters } })
}

fn message(message: &Message) -> Value {
    match message {
        Message::System(text) => json!({ "role": "system", "content": text }),
        Message::User(text) => json!({ "role": "user", "content": text }),
        Message::Answer(text) => json!({ "role": "assistant", "content": text }),
        Message::Calls { calls, .. } => {
            json!({ "role": "assistant", "content": "", "tool_calls": calls.iter().map(replayed).collect::<Value>() })
        }
        Message::Result { call_id, text, .. } => {
            json!({ "role": "tool", "tool_call_id": wire_id(call_id), "content": text })
        }
    }
}

/// Broken arguments in the history would fail every later request. The call's result quotes them instead.
fn replayed(ToolCall { id, function }: &ToolCall) -> Value {
    let arguments = if function.unreadable().is_some() { "{}".into() } else { compact(&function.arguments) };
    json!({ "id": wire_id(id), "type": "function", "function": { "name": function.name, "arguments": arguments } })
}

/// A server's own ids are kept. Ours become nine letters or digits, which is all that Mistral's templates take.
fn wire_id(id: &str) -> String {
    let is_numbered = |rest: &str| rest.contains('_') && rest.chars().all(|c| c.is_ascii_digit() || "_r".contains(c));
    let is_ours = id.starts_with("invited_") || id.strip_prefix("call_").is_some_and(is_numbered);
    if is_ours { format!("{:09x}", SipHasher13::new().hash(id.as_bytes()) >> 28) } else { id.into() }
}

pub(super) fn read(body: &Value) -> Option<Prompt> {
    let spec = |tool: &Value| ToolDefinition {
        name: text_at(tool, "/function/name"),
        description: text_at(tool, "/function/description"),
        parameters: tool.pointer("/function/parameters").cloned().unwrap_or_default(),
    };
    Some(Prompt {
        messages: body.get("messages")?.as_array()?.iter().map(read_message).collect(),
        tools: array_at(body, "tools").iter().map(spec).collect(),
        format: body.pointer("/response_format/json_schema/schema").cloned(),
        seed: body.get("seed").and_then(Value::as_u64).and_then(|seed| seed.try_into().ok()).unwrap_or(0),
    })
}

fn read_message(message: &Value) -> Message {
    let call = |call: &Value| ToolCall {
        id: text_at(call, "/id"),
        function: Invocation::parse(&text_at(call, "/function/name"), &text_at(call, "/function/arguments")),
    };
    let (text, calls) = (text_at(message, "/content"), array_at(message, "tool_calls"));
    match text_at(message, "/role").as_str() {
        "system" => Message::System(text),
        "assistant" if calls.is_empty() => Message::Answer(text),
        "assistant" => Message::Calls { thinking: String::new(), calls: calls.iter().map(call).collect() },
        "tool" => Message::Result { tool: String::new(), call_id: text_at(message, "/tool_call_id"), text },
        _ => Message::User(text),
    }
}
