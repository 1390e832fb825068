//! Talking to a model: the byte-level [`Transport`], Ollama's wire format on top of it, and the demo model.

pub mod chat;
pub mod demo;
mod error;
mod lines;
pub mod reach;
mod reply;
pub mod server;
mod transport;
pub mod wire;

pub use error::{ModelError, ModelErrorKind};
pub use lines::lines;
pub use reply::Reply;
use serde::{Deserialize, Serialize};
pub use transport::{Body, Request, Response, Transport, TransportError};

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
