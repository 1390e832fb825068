//! Ollama's errors, told apart by text as well as status.

use serde_json::Value;

use crate::trace::{ModelError, ModelErrorKind};

/// Phrases in Ollama's error texts, which say more than the status does.
const PHRASES: [(&str, ModelErrorKind); 16] = [
    ("exceeds the context length", ModelErrorKind::Overflow),
    ("exceed_context_size_error", ModelErrorKind::Overflow),
    ("longer than the context length", ModelErrorKind::Overflow),
    ("no user query found", ModelErrorKind::Overflow),
    ("error parsing tool call", ModelErrorKind::UnparsedCall),
    ("XML syntax error", ModelErrorKind::UnparsedCall),
    ("invalid tool call arguments", ModelErrorKind::UnparsedCall),
    ("does not support tools", ModelErrorKind::NoTools),
    ("does not support chat", ModelErrorKind::NoTools),
    ("does not support thinking", ModelErrorKind::NoThinking),
    ("try pulling it first", ModelErrorKind::ModelMissing),
    ("' not found", ModelErrorKind::ModelMissing),
    ("requires more system memory", ModelErrorKind::OutOfMemory),
    ("out of memory", ModelErrorKind::OutOfMemory),
    ("must be of type", ModelErrorKind::BadRequest),
    ("server busy", ModelErrorKind::Busy),
];

/// From an error line, whose status is 200, or the text of an error response.
pub(super) fn classify(status: u16, text: &str) -> ModelError {
    let by_phrase = PHRASES.iter().find(|(phrase, _)| text.contains(phrase)).map(|(_, kind)| *kind);
    let kind = by_phrase.unwrap_or(match status {
        401 | 403 => ModelErrorKind::Refused,
        408 | 429 | 499 | 502..=504 => ModelErrorKind::Busy,
        200 | 500.. => ModelErrorKind::Crashed,
        _ => ModelErrorKind::BadRequest,
    });
    if status == 200 { ModelError::new(kind, text) } else { ModelError::new(kind, format!("HTTP {status} {text}")) }
}

pub(super) fn from_response(status: u16, body: &str) -> ModelError {
    let text = serde_json::from_str(body).ok().and_then(|body| text_in(&body));
    classify(status, text.as_deref().unwrap_or(body))
}

pub(super) fn text_in(body: &Value) -> Option<String> {
    let error = body.get("error").filter(|error| !error.is_null())?;
    Some(error.as_str().map_or_else(|| error.to_string(), str::to_owned))
}
