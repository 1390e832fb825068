//! Finds out which kind of server is at an address, which models it has, and why it cannot be reached.

pub mod diagnostics;
mod models;
pub mod ollama;
mod openai;

pub use models::{DEFAULT_ADDRESS, DiscoveryError, InstalledModel, ModelServer};

use crate::transport::Transport;

/// Asks a server what it is. Ollama also speaks the other format, but hides errors and truncates silently there, so its own comes first.
pub async fn discover(transport: &dyn Transport) -> Result<ModelServer, DiscoveryError> {
    let as_ollama = match ollama::discover(transport).await {
        Ok(server) => return Ok(server),
        Err(error) => error,
    };
    // A page often cannot read a 404, so that no response came to one of the two means little.
    openai::discover(transport).await.map_err(|as_other| match as_other {
        DiscoveryError::NoResponse(_) => as_ollama,
        _ => as_other,
    })
}
