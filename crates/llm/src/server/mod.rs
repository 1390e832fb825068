//! Finds out which kind of server is at an address, which models it has, and why it cannot be reached.

pub mod diagnostics;
mod models;
pub mod ollama;
mod openai;

pub use models::{DEFAULT_ADDRESS, DiscoveryError, InstalledModel, ModelServer};

use crate::WireFormat;
use crate::transport::Transport;

/// Asks the server at an address that the user has typed what it is. An address that ends in a format's route settles
/// the format, and such a server need not list its models: it is taken to have the `wanted` one.
pub async fn discover_at(transport: &dyn Transport, typed: &str, wanted: &str) -> Result<ModelServer, DiscoveryError> {
    let Some(wire_format) = WireFormat::of_path(typed).filter(|it| *it != WireFormat::Ollama) else {
        return discover(transport).await;
    };
    match openai::discover(transport).await {
        Ok(server) => Ok(ModelServer { wire_format, ..server }),
        Err(DiscoveryError::NoModelServer) => Ok(ModelServer::unlisted(wire_format, wanted)),
        Err(error) => Err(error),
    }
}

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
