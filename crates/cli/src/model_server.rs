//! This finds out what a model server is, and chooses one of its models.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rebound_base::text::list;
use rebound_base::time::timeout;
use rebound_llm::server::diagnostics::ConnectError;
use rebound_llm::server::ollama::SUGGESTED_MODEL;
use rebound_llm::server::{DiscoveryError, InstalledModel, ModelServer};
use rebound_llm::transport::{ApiKey, AuthTransport};
use rebound_llm::{WireFormat, server};

use crate::clock::SystemClock;
use crate::http::HttpTransport;

/// This environment variable holds the model server's key.
pub const KEY_VARIABLE: &str = "REBOUND_API_KEY";
const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(30);

/// Reads the key from the environment, but only if the user gave an address: a key that happens to be set must not go to
/// an address that nobody named.
pub fn key(address: Option<&str>) -> Result<Option<ApiKey>> {
    let typed = address.and_then(|_| std::env::var(KEY_VARIABLE).ok()).unwrap_or_default();
    ApiKey::read(&typed).map_err(|cause| anyhow!("{KEY_VARIABLE} cannot be used: {cause}."))
}

/// Chooses the model called `name`, or else the server's best. It must be able to call tools.
pub fn choose<'a>(server: &'a ModelServer, name: Option<&str>) -> Result<&'a InstalledModel> {
    let model = match name.filter(|name| !name.is_empty()) {
        Some(name) => server.find(name).with_context(|| {
            let installed = list(server.models.iter().map(|model| &model.name));
            let installed = if installed.is_empty() { "none" } else { &installed };
            format!("The model {name} is not installed. The server has {installed}.")
        })?,
        None => server.choose("").with_context(|| match ConnectError::no_model(server.wire_format) {
            ConnectError::NoModel => format!("{}. Run: ollama pull {SUGGESTED_MODEL}", ConnectError::NoModel.title()),
            _ if server.is_unlisted => "The server lists no models. Name one with --model.".into(),
            other => format!("{}.", other.title()),
        })?,
    };
    ensure!(model.tools, "{}: {}. Name another with --model.", ConnectError::NoTools.title(), model.name);
    Ok(model)
}

/// Asks the server at the address that the user typed for its models. An error ends with `advice`.
pub async fn discover(
    http: &AuthTransport<HttpTransport>,
    typed: &str,
    wanted: &str,
    advice: &str,
) -> Result<ModelServer> {
    let address = &http.inner.base;
    let (error, detail) = match timeout(&SystemClock, DISCOVERY_TIMEOUT, server::discover_at(http, typed, wanted)).await
    {
        Some(Ok(server)) => return Ok(server),
        Some(Err(DiscoveryError::NoResponse(cause))) => (ConnectError::silence_at(address), format!(", {cause}")),
        Some(Err(DiscoveryError::HostRefused)) => (ConnectError::HostRefused, String::new()),
        Some(Err(DiscoveryError::NoModelServer)) if !wanted.is_empty() => {
            return Ok(ModelServer::unlisted(WireFormat::OpenAi, wanted));
        }
        Some(Err(DiscoveryError::NoModelServer)) => (ConnectError::NoModelServer, String::new()),
        Some(Err(DiscoveryError::KeyRefused)) => (ConnectError::KeyRefused, format!(", from {KEY_VARIABLE}")),
        None => (ConnectError::NoAnswerYet, String::new()),
    };
    Err(anyhow!("{} ({address}{detail}). {advice}", error.title()))
}
