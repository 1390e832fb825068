//! Defines what a trace keeps of a model request: the model that it went to, and how it failed.

use rebound_base::text::clip;
use serde::{Deserialize, Serialize};

/// The model and sampling that a run uses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelSetup {
    /// The name by which the server knows the model.
    pub name: String,
    /// Whether it is the scripted demo model, and so no language model.
    pub demo: bool,
    /// The format that its server speaks.
    #[serde(default, skip_serializing_if = "WireFormat::is_usual", rename = "dialect")]
    pub wire_format: WireFormat,
    /// The server's version. It is empty if the server does not say.
    pub server_version: String,
    /// The sampling temperature.
    pub temperature: f64,
    /// Whether the model is asked to think before it replies.
    pub think: bool,
    /// The size of the context window, or `u32::MAX` if the server sets its own.
    pub context_tokens: u32,
    /// The most tokens that a reply may have, or 0 if that is not known.
    pub reply_tokens: u32,
    /// Whether the model takes a level of thinking in place of on or off, as gpt-oss does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_think_levels: bool,
    /// The optional fields of a request that its server does not take, and that are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused_fields: Vec<String>,
}

/// The form in which a server takes requests and gives replies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WireFormat {
    /// It is Ollama's own `/api/chat`.
    #[default]
    Ollama,
    /// It is `/v1/chat/completions`, as llama.cpp, LM Studio and vLLM serve it.
    #[serde(rename = "openai")]
    OpenAi,
    /// It is OpenAI's `/v1/responses`.
    Responses,
    /// It is Anthropic's `/v1/messages`.
    Anthropic,
}

impl WireFormat {
    /// Every format.
    pub const ALL: [Self; 4] = [Self::Ollama, Self::OpenAi, Self::Responses, Self::Anthropic];

    /// Gives the usual path of its requests.
    pub fn path(self) -> &'static str {
        match self {
            Self::Ollama => "/api/chat",
            Self::OpenAi => "/v1/chat/completions",
            Self::Responses => "/v1/responses",
            Self::Anthropic => "/v1/messages",
        }
    }

    /// Tells the format from the end of a path or an address. Providers put different things before that.
    pub fn of_path(path: &str) -> Option<Self> {
        let path = path.trim().trim_end_matches('/');
        Self::ALL.into_iter().find(|format| path.ends_with(format.path().trim_start_matches("/v1")))
    }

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
    pub(crate) fn reply_limit(&self) -> Option<u32> {
        Some(self.reply_tokens).filter(|limit| *limit > 0)
    }

    /// Whether its server is known not to take this field.
    pub(crate) fn refuses(&self, field: &str) -> bool {
        self.refused_fields.iter().any(|refused| refused == field)
    }

    /// Gives its name for people, which says so if it is scripted.
    pub fn label(&self) -> String {
        if self.demo { format!("{} (scripted)", self.name) } else { self.name.clone() }
    }
}

/// Why a request to a model brought no whole reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelError {
    /// What went wrong.
    pub kind: ModelErrorKind,
    /// The server's or the browser's own words.
    pub detail: String,
    /// The wait that the server asked for.
    pub retry_after_s: Option<u32>,
}

/// The ways in which a request to a model fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelErrorKind {
    /// No response came.
    Unreachable,
    /// The server, or a gateway before it, cannot take the request now.
    Busy,
    /// The server reported an error of its own.
    Crashed,
    /// The stream ended before its last piece.
    CutShort,
    /// The reply did not start in time.
    NoFirstByte,
    /// The stream went silent after it had started.
    Stalled,
    /// The conversation does not fit the context window.
    Overflow,
    /// The server has too little memory for the model.
    OutOfMemory,
    /// The server does not have the model.
    ModelMissing,
    /// The model or the server does not support tools.
    NoTools,
    /// The model was asked to think, and cannot.
    NoThinking,
    /// The server does not allow the request, or its content filter ended the reply.
    Refused,
    /// The server could not read a call. That is the model's mistake, which the server reports as its own error.
    UnparsedCall,
    /// The server ended a reply that had one token over and over.
    Repeating,
    /// The server did not understand the request.
    BadRequest,
    /// What came back is not in the server's format.
    Garbled,
}

impl ModelError {
    /// Makes an error that asks for no wait. A long detail is cut.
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
