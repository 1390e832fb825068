//! Talking to a model: Ollama's wire format, and the demo model.

pub mod chat;
pub mod demo;
mod error;
pub mod reach;
mod reply;
pub mod server;
pub mod wire;

pub use error::{ModelError, ModelErrorKind};
pub use reply::Reply;
use serde::{Deserialize, Serialize};

/// The model and sampling that a run uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelSetup {
    pub name: String,
    /// The scripted demo model, not a language model.
    pub demo: bool,
    pub server_version: String,
    pub temperature: f64,
    pub think: bool,
    pub context_tokens: u32,
    pub reply_tokens: u32,
}

impl ModelSetup {
    pub fn label(&self) -> String {
        if self.demo { format!("{} (scripted)", self.name) } else { self.name.clone() }
    }
}
