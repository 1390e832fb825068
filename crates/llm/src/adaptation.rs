//! Fits requests to a server by what it refuses. No list of models says which routes and fields a server takes, and a
//! trial request could cost money.

use crate::{ModelError, ModelErrorKind, ModelSetup, WireFormat};

/// The fields that Rebound can do without, or can spell another way.
const OPTIONAL_FIELDS: [&str; 7] =
    ["chat_template_kwargs", "max_tokens", "stream_options", "temperature", "seed", "include", "store"];

impl ModelSetup {
    /// Gives the set-up to try next, if this error says that the server lacks the route or refuses an optional field.
    pub fn adapted_to(&self, error: &ModelError) -> Option<Self> {
        if error.kind != ModelErrorKind::BadRequest || self.wire_format == WireFormat::Ollama {
            return None;
        }
        if ["HTTP 404", "HTTP 405"].iter().any(|status| error.detail.starts_with(status)) {
            let wire_format = WireFormat::ALL.into_iter().skip_while(|it| *it != self.wire_format).nth(1)?;
            return Some(Self { wire_format, ..self.clone() });
        }
        let words: Vec<&str> = error.detail.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
        let is_optional = |field: &str| field != "max_tokens" || words.contains(&"max_completion_tokens");
        let field =
            OPTIONAL_FIELDS.into_iter().find(|it| words.contains(it) && is_optional(it) && !self.refuses(it))?;
        Some(Self { refused_fields: [self.refused_fields.clone(), vec![field.into()]].concat(), ..self.clone() })
    }
}
