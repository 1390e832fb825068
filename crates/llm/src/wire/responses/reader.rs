//! Reads the events of a response. Its text is passed on as it comes, and its calls once it is whole.

use rebound_base::json::{array_at, text_at};
use serde_json::{Value, json};

use super::items::read_item;
use crate::wire::StreamEvent;
use crate::wire::assembly::{Assembly, Streamed, error_in, failure, tokens};
use crate::wire::chat_format::overlaid;
use crate::{Block, ModelErrorKind, Reply};

/// The fields of a text or a call that Rebound can write again by itself, or that no server needs back.
const PLAIN_FIELDS: [&str; 8] = ["arguments", "call_id", "content", "id", "name", "role", "status", "type"];

/// Reads a response, whether it comes as events or whole.
#[derive(Default)]
pub(crate) struct EventReader {
    streamed: Streamed,
    /// The items that are done. Some servers leave them out of the last event.
    items: Vec<Value>,
    response: Value,
}

impl Assembly for EventReader {
    fn take(&mut self, mut event: Value) -> StreamEvent {
        let (kind, delta) = (text_at(&event, "/type"), text_at(&event, "/delta"));
        match kind.strip_prefix("response.") {
            Some("output_text.delta" | "refusal.delta") => return self.streamed.piece(delta, String::new()),
            Some("reasoning_summary_text.delta" | "reasoning_text.delta") => {
                return self.streamed.piece(String::new(), delta);
            }
            Some("output_item.done") => self.items.extend(event.get_mut("item").map(Value::take)),
            Some(status @ ("completed" | "incomplete" | "failed")) => {
                let response = event.get_mut("response").map(Value::take).unwrap_or_default();
                return self.end(overlaid(json!({ "status": status }), response));
            }
            None if event.get("output").is_some() => return self.end(event),
            _ => {}
        }
        self.streamed.piece(String::new(), String::new())
    }

    fn into_whole(self) -> Value {
        self.response
    }
}

impl EventReader {
    fn end(&mut self, response: Value) -> StreamEvent {
        let is_bare = array_at(&response, "output").is_empty();
        self.response = if is_bare { overlaid(response, json!({ "output": self.items })) } else { response };
        let (response, output) = (&self.response, array_at(&self.response, "output"));
        let has_refused =
            output.iter().flat_map(|item| array_at(item, "content")).any(|part| text_at(part, "/type") == "refusal");
        let reason = match text_at(response, "/status").as_str() {
            "failed" | "cancelled" => {
                return error_in(response)
                    .unwrap_or_else(|| failure(ModelErrorKind::Crashed, "the server gave the reply up"));
            }
            "queued" | "in_progress" => return failure(ModelErrorKind::Garbled, "the reply is made in the background"),
            "incomplete" if text_at(response, "/incomplete_details/reason") == "content_filter" => {
                return failure(ModelErrorKind::Refused, "the server's content filter ended the reply");
            }
            "incomplete" => "length",
            _ if has_refused => Reply::REFUSAL,
            _ => "stop",
        };
        let ending = Reply {
            done_reason: reason.into(),
            prompt_tokens: tokens(response, "input_tokens"),
            reply_tokens: tokens(response, "output_tokens"),
            original: if output.iter().all(is_plain) { Value::Null } else { output.iter().map(for_history).collect() },
            ..Reply::default()
        };
        self.streamed.last_piece(output.iter().flat_map(|item| read_item(item).1).collect(), ending)
    }
}

fn is_plain(item: &Value) -> bool {
    let mut fields = item.as_object().into_iter().flatten();
    matches!(text_at(item, "/type").as_str(), "message" | "function_call")
        && fields.all(|(name, value)| value.is_null() || PLAIN_FIELDS.contains(&name.as_str()))
}

/// Gives an item as it can be sent back. Broken arguments would fail every later request.
fn for_history(item: &Value) -> Value {
    match read_item(item).1.first() {
        Some(Block::Call(call)) if call.function.unreadable().is_some() => {
            overlaid(item.clone(), json!({ "arguments": "{}" }))
        }
        _ => item.clone(),
    }
}
