//! Ollama's errors, told apart by text as well as status.

use serde_json::Value;

use crate::trace::{ModelError, ModelErrorKind};

/// Phrases in Ollama's error texts, in lower case. They say more than the status does. The first that fits counts.
const PHRASES: [(ModelErrorKind, &[&str]); 9] = [
    (
        ModelErrorKind::Overflow,
        &[
            "exceeds the context length",
            "exceed_context_size_error",
            "longer than the context length",
            "no user query found",
            "maximum context length",
        ],
    ),
    (
        ModelErrorKind::UnparsedCall,
        &[
            "error parsing tool call",
            "xml syntax error",
            "invalid tool call",
            "failed to parse json",
            "failed to parse xml",
            "mismatched arg_key",
            "empty function name",
            "tool call parsing failed",
            "tool '",
        ],
    ),
    (ModelErrorKind::Repeating, &["token repeat limit"]),
    (ModelErrorKind::NoTools, &["does not support tools", "does not support chat"]),
    (ModelErrorKind::NoThinking, &["does not support thinking"]),
    (ModelErrorKind::ModelMissing, &["try pulling it first", "' not found"]),
    (
        ModelErrorKind::OutOfMemory,
        &[
            "requires more system memory",
            "out of memory",
            "out of device memory",
            "out_of_device_memory",
            "outofmemory",
            "malloc failed",
            "failed to allocate",
            "unable to allocate",
            "allocation failed",
            "not enough memory",
            "insufficient memory",
            "memory layout cannot be allocated",
            "failed to reserve graph",
        ],
    ),
    (ModelErrorKind::BadRequest, &["must be of type"]),
    (ModelErrorKind::Busy, &["server busy"]),
];

/// From an error line, whose status is 200, or the text of an error response.
pub(super) fn classify(status: u16, text: &str) -> ModelError {
    let lower = text.to_lowercase();
    let fitting = PHRASES.iter().find(|(_, phrases)| phrases.iter().any(|phrase| lower.contains(phrase)));
    // Go's own words for bad JSON. With a 400, the JSON was ours.
    let is_bad_json = matches!(status, 200 | 500) && lower.starts_with("invalid character");
    let by_phrase = fitting.map(|(kind, _)| *kind).or(is_bad_json.then_some(ModelErrorKind::UnparsedCall));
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
