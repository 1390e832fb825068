//! Reads and writes the lines that `/api/chat` streams. Every field may be missing or null.

use rebound_base::json::{Object, is_too_deep, text_at};
use rebound_base::text::clip;
use serde_json::{Value, json};

use crate::wire::chat_format::{unknown_fields, write_fields};
use crate::wire::{StreamEvent, errors};
use crate::{Invocation, ModelError, ModelErrorKind, Reply, Role, ToolCall};

const MAX_DEPTH: usize = 40;
const NANOS_PER_MILLI: u64 = 1_000_000;

/// Reads one line. `text` has its line end, unless the stream ended without one.
pub(super) fn read(text: &str) -> StreamEvent {
    match serde_json::from_str::<Value>(text) {
        Ok(line) if line.is_object() && !is_too_deep(&line, MAX_DEPTH) => match errors::text_in(&line) {
            Some(reason) => StreamEvent::Failure(errors::classify(200, &reason)),
            None => StreamEvent::Piece { piece: piece(&line), is_last: line.get("done") == Some(&Value::Bool(true)) },
        },
        _ if text.trim().is_empty() => StreamEvent::Nothing,
        _ if text.starts_with('{') && !text.ends_with('\n') => {
            StreamEvent::Failure(ModelError::new(ModelErrorKind::CutShort, "it ended in mid-line"))
        }
        _ => StreamEvent::Failure(ModelError::new(ModelErrorKind::Garbled, clip(text, 120))),
    }
}

/// Writes one line of a streamed reply.
pub fn write_piece(piece: &Reply, is_last: bool) -> Object {
    let others = [("thinking", json!(piece.thinking)), ("tool_calls", json!(piece.calls))];
    let fields = [
        ("message", write_fields(Role::Assistant, json!(piece.content), others).into()),
        ("done", is_last.into()),
        ("done_reason", json!(piece.done_reason)),
        ("load_duration", piece.load_ms.saturating_mul(NANOS_PER_MILLI).into()),
        ("prompt_eval_count", piece.prompt_tokens.into()),
        ("eval_count", piece.reply_tokens.into()),
    ];
    fields.into_iter().map(|(field, value)| (field.into(), value)).collect()
}

fn piece(line: &Value) -> Reply {
    let number = |key: &str| line.get(key).and_then(Value::as_u64).unwrap_or(0);
    let tokens = |key: &str| u32::try_from(number(key)).unwrap_or(u32::MAX);
    let calls = line.pointer("/message/tool_calls").and_then(Value::as_array);
    Reply {
        content: text_at(line, "/message/content"),
        thinking: text_at(line, "/message/thinking"),
        calls: calls.into_iter().flatten().map(parse_call).collect(),
        done_reason: text_at(line, "/done_reason"),
        prompt_tokens: tokens("prompt_eval_count"),
        reply_tokens: tokens("eval_count"),
        load_ms: number("load_duration") / NANOS_PER_MILLI,
        original: line.get("message").map(unknown_fields).unwrap_or_default(),
        unread: Vec::new(),
    }
}

fn parse_call(call: &Value) -> ToolCall {
    let arguments = match call.pointer("/function/arguments") {
        Some(Value::Object(arguments)) => arguments.clone(),
        None | Some(Value::Null) => Default::default(),
        // Ollama refuses a history whose arguments are not an object; the pipeline will name this key.
        Some(other) => [("arguments".to_owned(), other.clone())].into_iter().collect(),
    };
    ToolCall { id: text_at(call, "/id"), function: Invocation { name: text_at(call, "/function/name"), arguments } }
}
