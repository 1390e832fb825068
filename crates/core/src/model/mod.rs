//! Talking to a model: Ollama's wire format, and the demo model.

pub mod chat;
pub mod demo;
mod error;
pub mod reach;
pub mod server;
pub mod wire;
