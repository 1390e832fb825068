//! The ways in which a model request fails, told apart by text as well as status.

use std::fmt;

use super::wire::error_text;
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

impl ModelError {
    /// From an error line, whose status is 200, or the text of an error response.
    pub fn reported(status: u16, text: &str) -> Self {
        let by_phrase = PHRASES.iter().find(|(phrase, _)| text.contains(phrase)).map(|(_, kind)| *kind);
        let kind = by_phrase.unwrap_or(match status {
            401 | 403 => ModelErrorKind::Refused,
            408 | 429 | 499 | 502..=504 => ModelErrorKind::Busy,
            200 | 500.. => ModelErrorKind::Crashed,
            _ => ModelErrorKind::BadRequest,
        });
        if status == 200 { Self::new(kind, text) } else { Self::new(kind, format!("HTTP {status} {text}")) }
    }

    pub fn from_response(status: u16, body: &str) -> Self {
        let text = serde_json::from_str(body).ok().and_then(|body| error_text(&body));
        Self::reported(status, text.as_deref().unwrap_or(body))
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The model request failed: {} ({}).", self.kind.label(), self.detail)
    }
}

impl ModelErrorKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Unreachable => "server unreachable",
            Self::Busy => "server busy",
            Self::Crashed => "server error",
            Self::CutShort => "stream cut short",
            Self::NoFirstByte => "no reply in time",
            Self::Stalled => "stream stalled",
            Self::Overflow => "context window full",
            Self::OutOfMemory => "out of memory",
            Self::ModelMissing => "model not installed",
            Self::NoTools => "model without tools",
            Self::NoThinking => "model cannot think",
            Self::Refused => "request refused",
            Self::UnparsedCall => "unreadable call",
            Self::BadRequest => "request not understood",
            Self::Garbled => "unreadable response",
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::Unreachable => "Check that Ollama is still running, then try again.",
            Self::Busy | Self::Crashed | Self::CutShort => "This often passes. If it does not, look at Ollama's log.",
            Self::NoFirstByte | Self::Stalled => {
                "If the model is only slow, raise the timeouts under Limits in the Lab."
            }
            Self::Overflow => {
                "The conversation no longer fits the model's context window, and nothing was dropped to make room. \
                 Raise the context size in Settings, or start a new chat."
            }
            Self::OutOfMemory => "Choose a smaller model or context size in Settings.",
            Self::ModelMissing => "Choose an installed model in Settings, or pull this one.",
            Self::NoTools => "Choose a model that supports tools in Settings.",
            Self::NoThinking => "Turn thinking off in Settings.",
            Self::Refused => {
                "A cloud model needs `ollama signin`. Through a tunnel, Ollama refuses an unknown Host header."
            }
            Self::UnparsedCall => "Turn on Check replies in the Lab, so that the model is asked to correct itself.",
            Self::BadRequest | Self::Garbled => {
                "Check that the address in Settings is Ollama's, and that it is up to date."
            }
        }
    }
}
