//! Reads the events of a message. Its text is passed on as it comes, and its calls once it is whole.

use std::collections::BTreeMap;

use rebound_base::json::{array_at, text_at};
use serde_json::{Value, json};

use crate::delta::accumulate;
use crate::wire::StreamEvent;
use crate::wire::assembly::{Assembly, Streamed, tokens};
use crate::wire::chat_format::overlaid;
use crate::wire::chat_messages::read_part;
use crate::{Invocation, Reply};

/// The fields of a text or a call that Rebound can write again by itself.
const PLAIN_FIELDS: [&str; 5] = ["id", "input", "name", "text", "type"];

/// Reads a message, whether it comes as events or whole.
#[derive(Default)]
pub(crate) struct EventReader {
    streamed: Streamed,
    message: Value,
    /// The blocks by their index, each with the JSON of its input so far.
    blocks: BTreeMap<u64, (Value, String)>,
}

impl Assembly for EventReader {
    fn take(&mut self, event: Value) -> StreamEvent {
        let field = |name: &str| event.get(name).cloned().unwrap_or_default();
        let index = event.get("index").and_then(Value::as_u64).unwrap_or(0);
        match text_at(&event, "/type").as_str() {
            "ping" => return StreamEvent::Nothing,
            "message_start" => self.message = field("message"),
            "content_block_start" => {
                let block = field("content_block");
                let piece = self.streamed.piece(text_at(&block, "/text"), text_at(&block, "/thinking"));
                self.blocks.insert(index, (block, String::new()));
                return piece;
            }
            "content_block_delta" => return self.add(index, field("delta")),
            "message_delta" => {
                let mut counts = field("usage");
                counts.as_object_mut().into_iter().for_each(|counts| counts.retain(|_, count| !count.is_null()));
                let usage = overlaid(self.message.get("usage").cloned().unwrap_or_default(), counts);
                self.message = overlaid(overlaid(self.message.take(), field("delta")), json!({ "usage": usage }));
            }
            "message_stop" => {
                let content: Value = std::mem::take(&mut self.blocks).into_values().map(with_input).collect();
                self.message = overlaid(self.message.take(), json!({ "content": content }));
                return self.end();
            }
            _ if event.get("content").is_some_and(Value::is_array) => {
                self.message = event;
                return self.end();
            }
            _ => {}
        }
        self.streamed.piece(String::new(), String::new())
    }

    fn into_whole(self) -> Value {
        self.message
    }
}

impl EventReader {
    fn add(&mut self, index: u64, mut delta: Value) -> StreamEvent {
        let piece = self.streamed.piece(text_at(&delta, "/text"), text_at(&delta, "/thinking"));
        let (block, input) = self.blocks.entry(index).or_insert_with(|| (json!({ "type": "text" }), String::new()));
        match delta.get_mut("type").map(Value::take).as_ref().and_then(Value::as_str) {
            Some("input_json_delta") => input.push_str(&text_at(&delta, "/partial_json")),
            Some("citations_delta") => accumulate(block, json!({ "citations": [delta.get("citation")] })),
            _ => accumulate(block, delta),
        }
        piece
    }

    fn end(&self) -> StreamEvent {
        let (message, content) = (&self.message, array_at(&self.message, "content"));
        let reason = text_at(message, "/stop_reason");
        let reason = match reason.as_str() {
            "max_tokens" | "model_context_window_exceeded" => "length",
            Reply::REFUSAL | "pause_turn" => &reason,
            _ => "stop",
        };
        let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        let ending = Reply {
            done_reason: reason.into(),
            prompt_tokens: inputs.iter().map(|name| tokens(message, name)).fold(0, u32::saturating_add),
            reply_tokens: tokens(message, "output_tokens"),
            original: if content.iter().all(is_plain) { Value::Null } else { content.into() },
            ..Reply::default()
        };
        self.streamed.last_piece(content.iter().map(read_part).collect(), ending)
    }
}

/// Gives a block with the input that came in pieces. An input that is no JSON is kept for the error to quote.
fn with_input((block, input): (Value, String)) -> Value {
    if input.is_empty() { block } else { overlaid(block, json!({ "input": Invocation::parse("", &input).arguments })) }
}

fn is_plain(block: &Value) -> bool {
    let mut fields = block.as_object().into_iter().flatten();
    matches!(text_at(block, "/type").as_str(), "text" | "tool_use")
        && fields.all(|(name, value)| value.is_null() || PLAIN_FIELDS.contains(&name.as_str()))
}
