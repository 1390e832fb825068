//! Turns the items of the Responses format into messages, and back.

use rebound_base::json::{array_at, text_at};
use rebound_base::versioned::compact;
use serde_json::{Value, json};

use crate::wire::chat_format::overlaid;
use crate::wire::chat_messages::{first, first_text, read_call, read_message, read_result};
use crate::wire::parts::{PartFormat, replace_text};
use crate::{Block, Invocation, Message, Role, ToolCall, ToolMessage};

pub(super) const ITEMS: PartFormat = PartFormat { read: blocks_of, write: write_item, update };

/// The items that only list tools, and are no part of what is said.
const LISTS_OF_TOOLS: [&str; 2] = ["additional_tools", "mcp_list_tools"];

/// Reads items as messages. The items of one reply stand together, and make one message.
pub fn read_items<'a>(items: impl IntoIterator<Item = &'a Value>) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for item in items {
        let (role, blocks) = read_item(item);
        match messages.last_mut() {
            Some(Message { role: Role::Assistant, blocks: earlier, original: Value::Array(items) })
                if role == Role::Assistant =>
            {
                earlier.extend(blocks);
                items.push(item.clone());
            }
            _ => messages.push(Message { role, blocks, original: json!([item]) }),
        }
    }
    messages
}

/// Gives whose an item is, and what it holds.
pub fn read_item(item: &Value) -> (Role, Vec<Block>) {
    let kind = text_at(item, "/type");
    match (kind.as_str(), kind.strip_suffix("_call")) {
        ("function_call" | "custom_tool_call", _) => (Role::Assistant, vec![Block::Call(read_call(item))]),
        ("reasoning", _) => {
            let parts = array_at(item, "summary").iter().chain(array_at(item, "content"));
            (Role::Assistant, vec![Block::Thinking(parts.map(|part| text_at(part, "/text")).collect())])
        }
        (_, Some(tool)) => (Role::Assistant, built_in_call(tool, item)),
        _ if LISTS_OF_TOOLS.contains(&kind.as_str()) => (Role::Assistant, Vec::new()),
        _ if kind.ends_with("_output") => (Role::Tool, vec![Block::Result(output(item))]),
        _ => match read_message(item) {
            Some(Message { role, blocks, .. }) => (role, blocks),
            None => {
                (Role::Assistant, vec![Block::Unknown(if kind.is_empty() { "item_reference".into() } else { kind })])
            }
        },
    }
}

fn blocks_of(item: &Value) -> Vec<Block> {
    read_item(item).1
}

/// Reads a call to a tool that the format defines. One that the client must run has a `call_id` for its result.
fn built_in_call(tool: &str, item: &Value) -> Vec<Block> {
    let function = match first(item, &["/action", "/operation"]) {
        Some(action) => Invocation::new(tool, action.clone()),
        None if item.get("name").is_some() => read_call(item).function,
        None => {
            let given = ["arguments", "actions", "code", "queries"]
                .into_iter()
                .filter_map(|it| Some((it.to_owned(), item.get(it)?.clone())));
            Invocation { name: tool.into(), arguments: given.collect() }
        }
    };
    let call = ToolCall { id: first_text(item, &["/call_id", "/id"]), function };
    if first(item, &["/call_id"]).is_some() && text_at(item, "/execution") != "server" {
        return vec![Block::Call(call)];
    }
    let text = first(item, &["/error", "/output", "/outputs", "/results"])
        .map(|_| first_text(item, &["/error", "/output", "/outputs", "/results"]));
    let result = ToolMessage {
        call_id: call.id.clone(),
        text: text.unwrap_or_else(|| "(The server ran this, and did not give its result.)".into()),
        is_error: first(item, &["/error"]).is_some() || text_at(item, "/status") == "failed",
        ..ToolMessage::default()
    };
    vec![Block::ServerCall(call), Block::ServerResult(result)]
}

fn output(item: &Value) -> ToolMessage {
    let result = read_result(item);
    match text_at(item, "/type").as_str() {
        "computer_call_output" => ToolMessage { text: "[image]".into(), ..result },
        "shell_call_output" => {
            let commands = array_at(item, "output");
            let printed = commands.iter().map(|it| text_at(it, "/stdout") + &text_at(it, "/stderr"));
            let is_error = commands.iter().any(|it| it.pointer("/outcome/exit_code").is_none_or(|code| code != 0));
            ToolMessage { text: printed.collect::<Vec<_>>().join("\n"), is_error, ..result }
        }
        _ => result,
    }
}

/// Writes a message as items.
pub(super) fn write(message: &Message) -> Vec<Value> {
    ITEMS.edit(message.original.as_array().map_or(&[], Vec::as_slice), &message.blocks, message.role)
}

fn write_item(block: &Block, role: Role) -> Option<Value> {
    Some(match block {
        Block::Text(text) => json!({ "type": "message", "role": role.name(), "content": text }),
        Block::Media(media) => json!({ "type": "message", "role": role.name(), "content": [media] }),
        Block::Call(ToolCall { id, function }) => {
            // Broken arguments in the history would fail every later request, so only the call's result quotes them.
            let arguments = if function.unreadable().is_some() { "{}".into() } else { compact(&function.arguments) };
            json!({ "type": "function_call", "call_id": id, "name": function.name, "arguments": arguments })
        }
        Block::Result(result) => {
            json!({ "type": "function_call_output", "call_id": result.call_id, "output": result.text })
        }
        _ => return None,
    })
}

fn update(item: &mut Value, block: &Block) {
    let kind = text_at(item, "/type");
    let changed = match block {
        Block::Text(text) => json!({ "content": [text_part(text)] }),
        Block::Call(_) if kind == "function_call" => write_item(block, Role::Assistant).unwrap_or_default(),
        Block::Call(call) if kind == "custom_tool_call" => json!({ "name": call.function.name }),
        Block::Result(result) if kind == "shell_call_output" => {
            let outcome = json!({ "type": "exit", "exit_code": u8::from(result.is_error) });
            json!({ "output": [{ "stdout": result.text, "stderr": "", "outcome": outcome }] })
        }
        // The result of a computer's call can only be a screenshot.
        Block::Result(result) if kind != "computer_call_output" => {
            let mut output = item.get("output").cloned().unwrap_or_default();
            replace_text(&mut output, "input_text", &result.text);
            json!({ "output": output })
        }
        _ => Value::Null,
    };
    *item = overlaid(item.take(), changed);
}

pub(super) fn text_part(text: &str) -> Value {
    json!({ "type": "output_text", "text": text, "annotations": [] })
}
