//! Reads Gemini's contents, with the field names of its REST API or of its Python library.

use rebound_base::json::text_at;
use rebound_llm::wire::chat_messages::{first, read_call, text_of};
use rebound_llm::{Block, Message, Role, ToolMessage};
use serde_json::{Value, json};

/// Reads one content. Its parts have no `type`, which tells it from other messages that have parts.
pub fn read(item: &Value) -> Option<Vec<Message>> {
    let parts = item.get("parts")?.as_array().filter(|parts| parts.iter().all(|part| part.get("type").is_none()))?;
    let role = if text_at(item, "/role") == "model" { Role::Assistant } else { Role::User };
    Some(vec![Message::new(role, parts.iter().map(block).collect())])
}

fn block(part: &Value) -> Block {
    if let Some(call) = first(part, &["/functionCall", "/function_call"]) {
        return Block::Call(read_call(call));
    }
    if let Some(answer) = first(part, &["/functionResponse", "/function_response"]) {
        let response = answer.get("response").unwrap_or(&Value::Null);
        let is_wrapper = response.as_object().is_some_and(|fields| fields.len() == 1);
        let inner = first(response, &["/error", "/output", "/result"]).filter(|_| is_wrapper);
        let (call_id, tool, is_error) =
            (text_at(answer, "/id"), text_at(answer, "/name"), first(response, &["/error"]).is_some());
        return Block::Result(ToolMessage {
            call_id,
            tool,
            text: text_of(inner.unwrap_or(response)),
            is_error,
            media: Vec::new(),
        });
    }
    if let Some(media) = first(part, &["/inlineData", "/inline_data", "/fileData", "/file_data"]) {
        return Block::Media(json!({ "type": first(media, &["/mimeType", "/mime_type"]) }));
    }
    match part.as_str().or_else(|| part.get("text")?.as_str()) {
        Some(text) if part.get("thought") == Some(&Value::Bool(true)) => Block::Thinking(text.into()),
        Some(text) => Block::Text(text.into()),
        None => {
            let mut fields = part.as_object().into_iter().flatten();
            let kind = fields.find(|(name, value)| !value.is_null() && !name.starts_with("thought"));
            kind.map_or(Block::Thinking(String::new()), |(name, _)| Block::Unknown(name.clone()))
        }
    }
}
