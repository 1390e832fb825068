//! Reads the messages that chat formats share.
//!
//! OpenAI's, Ollama's, Anthropic's and the GenAI convention's messages differ little enough for one lenient reader.

use rebound_base::json::{array_at, text_at};
use serde_json::{Value, json};

use crate::{Block, Demand, Invocation, Message, Role, ToolCall, ToolDefinition, ToolMessage};

/// Reads one message, or gives `None` if the value is no message.
pub fn read_message(original: &Value) -> Option<Message> {
    let (role, blocks) = match original.get("role")?.as_str()?.to_lowercase().as_str() {
        "system" | "developer" => (Role::System, blocks(original)),
        "assistant" | "model" | "ai" => (Role::Assistant, blocks(original)),
        "tool" | "function" | "ipython" if content(original).iter().any(is_result) => (Role::Tool, blocks(original)),
        "tool" | "function" | "ipython" => (Role::Tool, vec![Block::Result(read_result(original))]),
        _ => (Role::User, blocks(original)),
    };
    Some(Message { role, blocks, original: original.clone() })
}

/// Gives content as text, whether it is a string, a list of blocks or any other JSON.
pub fn text_of(content: &Value) -> String {
    let is_block = |item: &Value| {
        item.get("type").is_some() && (item.get("text").is_some() || item.get("content").is_some() || is_media(item))
    };
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) if !parts.is_empty() && parts.iter().all(is_block) => {
            parts.iter().filter_map(|part| text_or_media(part).text()).collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    }
}

/// Gives the first value that is not null at any of these JSON pointers.
pub fn first<'a>(value: &'a Value, places: &[&str]) -> Option<&'a Value> {
    places.iter().find_map(|place| value.pointer(place).filter(|found| !found.is_null()))
}

/// Gives that value as text, or an empty text if there is none.
pub fn first_text(value: &Value, places: &[&str]) -> String {
    first(value, places).map(text_of).unwrap_or_default()
}

fn content(message: &Value) -> &[Value] {
    first(message, &["/parts", "/content"])
        .map_or(&[], |it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice))
}

fn blocks(message: &Value) -> Vec<Block> {
    let thinking = Block::Thinking(first_text(message, &["/thinking", "/reasoning_content", "/reasoning"]));
    let refusal = Block::Text(text_at(message, "/refusal"));
    let calls = array_at(message, "tool_calls").iter().chain(first(message, &["/function_call"]));
    let said = [thinking].into_iter().chain(content(message).iter().map(read_part)).chain([refusal]);
    let all = said.chain(images(message).map(Block::Media)).chain(calls.map(|call| Block::Call(read_call(call))));
    all.filter(|block| !matches!(block, Block::Text(text) | Block::Thinking(text) if text.is_empty())).collect()
}

/// Lists the images that Ollama's format keeps beside a message's content.
fn images(message: &Value) -> impl Iterator<Item = Value> {
    array_at(message, "images").iter().map(|data| json!({ "type": "image", "data": data }))
}

/// Reads one part of a message's content.
pub fn read_part(part: &Value) -> Block {
    match text_at(part, "/type").as_str() {
        "tool_result" | "tool_call_response" => Block::Result(read_result(part)),
        "tool_use" | "tool_call" => Block::Call(read_call(part)),
        "server_tool_use" | "mcp_tool_use" => Block::ServerCall(read_call(part)),
        _ if is_result(part) => Block::ServerResult(read_result(part)),
        "thinking" | "reasoning" | "redacted_thinking" => {
            Block::Thinking(first_text(part, &["/thinking", "/content", "/text", "/reasoning", "/summary"]))
        }
        _ => text_or_media(part),
    }
}

fn text_or_media(part: &Value) -> Block {
    let kind = text_at(part, "/type");
    match (part.as_str(), first(part, &["/text", "/content", "/refusal"])) {
        (Some(text), _) => Block::Text(text.into()),
        _ if is_media(part) => Block::Media(part.clone()),
        (_, Some(text)) => Block::Text(text_of(text)),
        _ if kind.ends_with("text") => Block::Text(String::new()),
        _ if kind.is_empty() => Block::Text(part.to_string()),
        _ => Block::Unknown(kind),
    }
}

fn is_media(part: &Value) -> bool {
    let kind = text_at(part, "/type");
    ["image", "audio", "video", "file", "document", "blob", "uri"].iter().any(|word| kind.contains(word))
}

fn is_result(part: &Value) -> bool {
    let kind = text_at(part, "/type");
    kind.ends_with("tool_result") || kind == "tool_call_response"
}

/// Reads a message or a part that holds one tool's result.
pub fn read_result(message: &Value) -> ToolMessage {
    let content = first(message, &["/content", "/response", "/result", "/output", "/parts"]);
    let parts = content.and_then(Value::as_array).into_iter().flatten().filter(|part| is_media(part));
    let lines = [content.map(text_of).unwrap_or_default()]
        .into_iter()
        .chain(images(message).filter_map(|it| Block::Media(it).text()));
    let has_failed = matches!(text_at(message, "/status").as_str(), "error" | "failed");
    ToolMessage {
        call_id: first_text(message, &["/tool_call_id", "/tool_use_id", "/tool_call_ids/0", "/call_id", "/id"]),
        tool: first_text(message, &["/tool_name", "/name"]),
        text: lines.collect::<Vec<_>>().join("\n"),
        is_error: message.get("is_error") == Some(&Value::Bool(true)) || has_failed,
        media: parts.cloned().chain(images(message)).collect(),
    }
}

/// Reads one call. The free text of a call to a custom tool becomes its one argument, `input`.
pub fn read_call(call: &Value) -> ToolCall {
    let name = first_text(call, &["/function/name", "/custom/name", "/name"]);
    let arguments = first(call, &["/function/arguments", "/custom/input", "/input", "/arguments", "/args"]);
    let function = match arguments {
        Some(input) if text_at(call, "/type").starts_with("custom") => {
            Invocation::new(&name, json!({ "input": input }))
        }
        Some(Value::String(written)) => Invocation::parse(&name, written),
        other => Invocation::parse(&name, &other.map(Value::to_string).unwrap_or_default()),
    };
    ToolCall { id: first_text(call, &["/call_id", "/id"]), function }
}

/// Reads the tools that a request offers. A group stands for its members, and a built-in tool is named for its type.
pub(super) fn read_tools(listed: &[Value]) -> Vec<ToolDefinition> {
    let one = |tool: &Value| match array_at(tool, "tools") {
        [] => vec![ToolDefinition {
            name: first_text(tool, &["/function/name", "/custom/name", "/name", "/type"]).replace("_use_preview", ""),
            description: first_text(tool, &["/function/description", "/custom/description", "/description"]),
            parameters: first(tool, &["/function/parameters", "/parameters", "/input_schema"])
                .cloned()
                .unwrap_or_default(),
        }],
        members => read_tools(members),
    };
    listed.iter().flat_map(one).collect()
}

/// Reads what a request in any format demands of its reply. Many clients spell out the defaults, which demand nothing.
pub(super) fn read_demand(body: &Value) -> Demand {
    let forms =
        ["/format", "/response_format", "/text/format", "/output_config/format", "/output_format", "/functions"];
    let is_form = |form: &Value| !form.is_null() && form != "" && text_at(form, "/type") != "text";
    match first_text(body, &["/tool_choice/mode", "/tool_choice/type", "/tool_choice"]).as_str() {
        _ if forms.iter().filter_map(|place| body.pointer(place)).any(is_form) => Demand::Form,
        "" | "auto" => Demand::Nothing,
        "none" => Demand::Form,
        _ => Demand::Call,
    }
}
