//! Reads what Pydantic AI's `all_messages_json()` writes: requests and responses, each a list of parts.

use rebound_base::json::text_at;
use rebound_llm::wire::chat_messages::{first_text, read_call, read_result};
use rebound_llm::{Block, Message, Role, ToolCall, ToolMessage};
use serde_json::{Value, json};

/// Reads one request or response.
pub fn read(item: &Value) -> Option<Vec<Message>> {
    let parts = item.get("parts")?.as_array()?;
    let role = match item.get("kind")?.as_str()? {
        "request" => Role::User,
        "response" => Role::Assistant,
        _ => return None,
    };
    let is_system = |part: &&Value| matches!(text_at(part, "/part_kind").as_str(), "system-prompt" | "instruction");
    let (system, said): (Vec<&Value>, Vec<&Value>) = parts.iter().partition(is_system);
    let instructions = system.iter().map(|part| text_at(part, "/content")).chain([text_at(item, "/instructions")]);
    let instructions = instructions.filter(|text| !text.is_empty()).map(|text| Message::saying(Role::System, text));
    Some(
        instructions
            .chain((!said.is_empty()).then(|| Message::new(role, said.into_iter().flat_map(blocks).collect())))
            .collect(),
    )
}

fn blocks(part: &Value) -> Vec<Block> {
    let kind = text_at(part, "/part_kind");
    let call = || ToolCall {
        id: text_at(part, "/tool_call_id"),
        ..read_call(&json!({ "name": part.get("tool_name"), "arguments": part.get("args") }))
    };
    let result = || {
        let is_error = kind == "retry-prompt" || !matches!(text_at(part, "/outcome").as_str(), "" | "success");
        ToolMessage { is_error, ..read_result(part) }
    };
    vec![match (kind.as_str(), part.get("content")) {
        ("user-prompt", Some(Value::Array(pieces))) => return pieces.iter().map(prompt_piece).collect(),
        ("tool-call", _) => Block::Call(call()),
        ("builtin-tool-call", _) => Block::ServerCall(call()),
        ("builtin-tool-return", _) => Block::ServerResult(result()),
        ("tool-return" | "retry-prompt", _) if !text_at(part, "/tool_name").is_empty() => Block::Result(result()),
        ("user-prompt" | "text" | "retry-prompt" | "retry-feedback", _) => Block::Text(first_text(part, &["/content"])),
        ("thinking", _) => Block::Thinking(text_at(part, "/content")),
        ("file", _) => Block::Media(json!({ "type": "file" })),
        _ => Block::Unknown(kind.clone()),
    }]
}

fn prompt_piece(piece: &Value) -> Block {
    let kind = text_at(piece, "/kind") + &text_at(piece, "/media_type");
    piece.as_str().map_or_else(|| Block::Media(json!({ "type": kind })), |text| Block::Text(text.into()))
}
