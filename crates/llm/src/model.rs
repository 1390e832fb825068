//! What a trace keeps of a model request: the model that it went to, and how it failed.

use rebound_base::text::clip;
use serde::{Deserialize, Serialize};

/// The model and sampling that a run uses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelSetup {
    pub name: String,
    /// The scripted demo model, not a language model.
    pub demo: bool,
    #[serde(default, skip_serializing_if = "WireFormat::is_usual", rename = "dialect")]
    pub wire_format: WireFormat,
    pub server_version: String,
    pub temperature: f64,
    pub think: bool,
    pub context_tokens: u32,
    pub reply_tokens: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WireFormat {
    #[default]
    Ollama,
    /// `/v1/chat/completions`, as llama.cpp, LM Studio and vLLM serve it.
    #[serde(rename = "openai")]
    OpenAi,
}

impl WireFormat {
    fn is_usual(&self) -> bool {
        *self == Self::default()
    }
}

impl ModelSetup {
    /// Describes another agent's model, of which only the name is known.
    pub fn external(name: &str, wire_format: WireFormat) -> Self {
        Self { name: name.into(), wire_format, context_tokens: u32::MAX, ..Self::default() }
    }

    /// Gives the most tokens that a reply may have, if that is known.
    pub fn reply_limit(&self) -> Option<u32> {
        Some(self.reply_tokens).filter(|limit| *limit > 0)
    }

    pub fn label(&self) -> String {
        if self.demo { format!("{} (scripted)", self.name) } else { self.name.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelError {
    pub kind: ModelErrorKind,
    /// The server's or the browser's own words.
    pub detail: String,
    /// The wait that the server asked for.
    pub retry_after_s: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelErrorKind {
    Unreachable,
    Busy,
    Crashed,
    /// The stream ended before its last piece.
    CutShort,
    NoFirstByte,
    /// Silence in mid-stream.
    Stalled,
    Overflow,
    OutOfMemory,
    ModelMissing,
    NoTools,
    NoThinking,
    Refused,
    /// The model's mistake, which the server reports as its own error.
    UnparsedCall,
    /// The server ended a reply that had one token over and over.
    Repeating,
    BadRequest,
    /// What came back is not in the server's format.
    Garbled,
}

impl ModelError {
    pub fn new(kind: ModelErrorKind, detail: impl ToString) -> Self {
        Self { kind, detail: clip(detail.to_string().trim(), 600), retry_after_s: None }
    }
}

impl ModelErrorKind {
    /// Whether sending the identical request again could succeed.
    pub fn is_transient(self) -> bool {
        match self {
            Self::Unreachable | Self::Busy | Self::Crashed | Self::CutShort | Self::NoFirstByte | Self::Stalled => true,
            Self::Overflow | Self::OutOfMemory | Self::ModelMissing | Self::NoTools | Self::NoThinking => false,
            Self::Refused | Self::UnparsedCall | Self::Repeating | Self::BadRequest | Self::Garbled => false,
        }
    }
}
