//! Reads LangChain's messages, as `messages_to_dict`, `dumps` and `model_dump` write them, in Python or JavaScript.

use rebound_base::json::array_at;
use rebound_llm::wire::chat_messages::{first, read_call, read_message};
use rebound_llm::{Block, Message};
use serde_json::{Value, json};

/// Reads one message.
pub fn read(item: &Value) -> Option<Vec<Message>> {
    let fields =
        first(item, &["/kwargs", "/data"]).unwrap_or(item).as_object().filter(|it| it.contains_key("content"))?;
    let class =
        item.get("id").and_then(Value::as_array).and_then(|path| path.last()).or_else(|| item.get("type"))?.as_str()?;
    let role = match class.trim_end_matches("Chunk").trim_end_matches("Message").to_lowercase().as_str() {
        "human" => "user",
        "ai" => "assistant",
        "system" => "system",
        "tool" | "function" => "tool",
        _ => return None,
    };
    let mut fields = fields.clone();
    fields.insert("role".into(), json!(role));
    let fields = Value::Object(fields);
    let mut message = read_message(&fields)?;
    message.blocks.extend(array_at(&fields, "invalid_tool_calls").iter().map(|call| Block::Call(read_call(call))));
    // The content repeats the calls, in its provider's form.
    let mut ids = Vec::new();
    message.blocks.retain(|block| match block {
        Block::Call(call) if ids.contains(&call.id) => call.id.is_empty(),
        Block::Call(call) => {
            ids.push(call.id.clone());
            true
        }
        other => *other != Block::Unknown("function_call".into()),
    });
    Some(vec![message])
}
