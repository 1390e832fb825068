//! This finds the model that the flags ask for.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rebound_base::text::list;
use rebound_base::time::timeout;
use rebound_demo::model;
use rebound_eval::trials::runner::Connect;
use rebound_llm::server::diagnostics::{ConnectError, base_url};
use rebound_llm::server::ollama::SUGGESTED_MODEL;
use rebound_llm::server::{DiscoveryError, ModelServer};
use rebound_llm::transport::{ApiKey, AuthTransport};
use rebound_llm::{ModelSetup, WireFormat, server};

use super::Flags;
use crate::clock::SystemClock;
use crate::http::HttpTransport;

/// This environment variable holds the model server's key.
pub const KEY_VARIABLE: &str = "REBOUND_API_KEY";
const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(30);

/// Finds the model called `name`, or else the server's best, and returns its set-up and a way to reach it. `elsewhere`
/// is an arm's own server, which never gets the key.
pub async fn find(flags: &Flags, name: Option<&str>, elsewhere: Option<&str>) -> Result<(ModelSetup, Connect)> {
    if name == Some("demo") {
        return Ok((model::setup(), Rc::new(model::connect)));
    }
    let typed = elsewhere.or(flags.address.as_deref()).unwrap_or_default();
    let (inner, key) = (HttpTransport::new(base_url(typed))?, key(flags)?.filter(|_| elsewhere.is_none()));
    let http = Rc::new(AuthTransport { inner, key });
    let server = discover(&http, typed, name.unwrap_or_default()).await?;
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
    Ok((server.setup(model, flags.sampling()), Rc::new(move |_| http.clone())))
}

/// Reads the key from the environment, but only with `--address`: a key that happens to be set must not go to an
/// address that nobody named.
pub fn key(flags: &Flags) -> Result<Option<ApiKey>> {
    let typed = flags.address.as_ref().and_then(|_| std::env::var(KEY_VARIABLE).ok()).unwrap_or_default();
    ApiKey::read(&typed).map_err(|cause| anyhow!("{KEY_VARIABLE} cannot be used: {cause}."))
}

async fn discover(http: &AuthTransport<HttpTransport>, typed: &str, wanted: &str) -> Result<ModelServer> {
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
    Err(anyhow!("{} ({address}{detail}). Check --address, or try --model demo.", error.title()))
}
