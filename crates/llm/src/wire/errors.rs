//! Tells servers' errors apart, by their text as well as their status.

use serde_json::Value;

use crate::ModelErrorKind::*;
use crate::{ModelError, ModelErrorKind};

/// Phrases in servers' error texts, in lower case, which say more than the status does. A kind may take several rows,
/// and the first row that fits counts.
const PHRASES: &[(ModelErrorKind, &[&str])] = &[
    (Overflow, &["exceeds the context length", "exceed_context_size_error", "longer than the context length"]),
    (Overflow, &["no user query found", "maximum context length", "exceeds the available context"]),
    (Overflow, &["context_length_exceeded", "context size has been exceeded", "context length of only"]),
    (Overflow, &["prompt is too long", "exceeds the context window"]),
    (UnparsedCall, &["error parsing tool call", "xml syntax error", "invalid tool call", "failed to parse json"]),
    (UnparsedCall, &["failed to parse xml", "mismatched arg_key", "empty function name"]),
    (UnparsedCall, &["tool call parsing failed", "tool '", "failed to parse tool call", "failed to parse input"]),
    (Repeating, &["token repeat limit"]),
    (NoTools, &["does not support tools", "does not support chat", "--jinja", "--enable-auto-tool-choice"]),
    (NoThinking, &["does not support thinking"]),
    (ModelMissing, &["try pulling it first", "' not found", "model_not_found", "` does not exist"]),
    (OutOfMemory, &["requires more system memory", "out of memory", "out of device memory"]),
    (OutOfMemory, &["out_of_device_memory", "outofmemory", "malloc failed", "failed to allocate"]),
    (OutOfMemory, &["unable to allocate", "allocation failed", "not enough memory", "insufficient memory"]),
    (OutOfMemory, &["memory layout cannot be allocated", "failed to reserve graph"]),
    (BadRequest, &["must be of type"]),
    (Busy, &["server busy", "[overloaded_error]", "[rate_limit_error]", "[rate_limit_exceeded]"]),
];

/// Makes an error from the text of an error response, or from an error line in a stream, whose status is 200.
pub fn classify(status: u16, text: &str) -> ModelError {
    let lower = text.to_lowercase();
    let fitting = PHRASES.iter().find(|(_, phrases)| phrases.iter().any(|phrase| lower.contains(phrase)));
    // Go's own words for bad JSON. With a 400, the JSON was ours.
    let is_bad_json = matches!(status, 200 | 500) && lower.starts_with("invalid character");
    let by_phrase = fitting.map(|(kind, _)| *kind).or(is_bad_json.then_some(UnparsedCall));
    let kind = by_phrase.unwrap_or(match status {
        401 | 403 => Refused,
        408 | 429 | 499 | 502..=504 | 529 => Busy,
        200 | 500.. => Crashed,
        _ => BadRequest,
    });
    if status == 200 { ModelError::new(kind, text) } else { ModelError::new(kind, format!("HTTP {status} {text}")) }
}

/// Makes an error from the whole body of an error response, whether that is JSON or not.
pub fn from_response(status: u16, body: &str) -> ModelError {
    let text = serde_json::from_str(body).ok().and_then(|body| text_in(&body));
    classify(status, text.as_deref().unwrap_or(body))
}

/// Gives the text of the error in this JSON, if it has one. Its type and code are added, which often say more than its
/// message.
pub(crate) fn text_in(body: &Value) -> Option<String> {
    // Older vLLM has no "error" around it, and neither has an event of the Responses API.
    let bare = ["object", "type"].iter().any(|field| body.get(field).is_some_and(|it| it == "error")).then_some(body);
    let error = body.get("error").filter(|error| !error.is_null()).or(bare)?;
    if let Some(text) = error.as_str() {
        return Some(text.into());
    }
    let Some(message) = error.get("message").and_then(Value::as_str) else { return Some(error.to_string()) };
    let kinds = ["/type", "/code", "/metadata/error_type"].into_iter().filter_map(|at| error.pointer(at)?.as_str());
    Some(kinds.fold(message.into(), |text, kind| format!("{text} [{kind}]")))
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn an_error_with_no_known_phrase_is_classified_by_its_status() {
        use ModelErrorKind::{BadRequest, Busy, Crashed, Refused};
        let cases = [
            (200, Crashed),
            (400, BadRequest),
            (401, Refused),
            (403, Refused),
            (408, Busy),
            (429, Busy),
            (500, Crashed),
            (502, Busy),
            (504, Busy),
            (507, Crashed),
            (529, Busy),
        ];
        for (status, kind) in cases {
            assert_eq!(classify(status, "no").kind, kind, "{status}");
        }
    }

    #[test]
    fn a_phrase_outweighs_the_status_in_any_case() {
        assert_eq!(classify(503, "CUDA error: Out Of Memory").kind, ModelErrorKind::OutOfMemory);
    }

    #[test]
    fn bad_json_is_the_model_s_unless_the_status_says_that_it_was_ours() {
        let kinds = [200, 500, 400].map(|status| classify(status, "invalid character 'x'").kind);
        assert_eq!(kinds, [ModelErrorKind::UnparsedCall, ModelErrorKind::UnparsedCall, ModelErrorKind::BadRequest]);
    }

    #[test]
    fn the_text_is_found_in_every_shape_of_body() {
        let cases = [
            (r#"{"error": "no"}"#, "HTTP 400 no"),
            (r#"{"error": {"message": "no", "type": "a", "code": "b"}}"#, "HTTP 400 no [a] [b]"),
            (r#"{"object": "error", "message": "no"}"#, "HTTP 400 no"),
            ("no", "HTTP 400 no"),
        ];
        for (body, detail) in cases {
            assert_eq!(from_response(400, body).detail, detail);
        }
    }
}
