//! Uses Ollama's other endpoints, which give its version, its models and what is loaded, and pull a model.

use std::collections::HashMap;

use futures::TryStreamExt;
use futures::future::join_all;
use rebound_base::json::text_at;
use serde_json::{Value, json};

use super::models::fetch;
use super::{DiscoveryError, InstalledModel, ModelServer};
use crate::WireFormat;
use crate::transport::{Request, Transport, TransportError, lines};
use crate::wire::errors;

/// The model that the page offers to pull.
pub const SUGGESTED_MODEL: &str = "gemma4:e2b";
/// The size of that download, for people.
pub const SUGGESTED_MODEL_SIZE: &str = "7.2 GB";
/// The oldest Ollama that has the fixes to Gemma 4's tool loop and to the hang after a parser error.
pub const RECOMMENDED_VERSION: &str = "0.32.15";

/// Asks Ollama for its version and its models.
pub async fn discover(transport: &dyn Transport) -> Result<ModelServer, DiscoveryError> {
    let version = text_at(&fetch(transport, Request::get("/api/version")).await?, "/version");
    if version.is_empty() {
        return Err(DiscoveryError::NoModelServer);
    }
    let tags = fetch(transport, Request::get("/api/tags")).await?;
    let models = join_all(listed(&tags).map(|entry| describe(transport, entry))).await;
    Ok(ModelServer { wire_format: WireFormat::Ollama, version, models, is_unlisted: false })
}

/// Finds out what one model can do. `/api/tags` can leave `tools` out of a model's capabilities, so `/api/show`
/// decides.
async fn describe(transport: &dyn Transport, entry: &Value) -> InstalledModel {
    let name = text_at(entry, "/name");
    let shown = fetch(transport, Request::post("/api/show", json!({ "model": name }))).await.unwrap_or_default();
    let can = |wanted: &str| Some(shown.get("capabilities")?.as_array()?.iter().any(|it| it == wanted));
    let architecture = text_at(&shown, "/model_info/general.architecture");
    let context = shown.get("model_info").and_then(|info| info.get(format!("{architecture}.context_length")));
    InstalledModel {
        name,
        // With no list, let the chat request find out.
        tools: can("tools").unwrap_or(true),
        thinking: can("thinking").unwrap_or(false),
        has_think_levels: architecture == "gptoss",
        remote: !text_at(entry, "/remote_host").is_empty(),
        longest_context: context.and_then(Value::as_u64).and_then(|tokens| tokens.try_into().ok()),
    }
}

/// Whether the model is in memory, or `None` if the server does not say.
pub async fn is_loaded(transport: &dyn Transport, model: &str) -> Option<bool> {
    let running = fetch(transport, Request::get("/api/ps")).await.ok()?;
    Some(listed(&running).any(|entry| text_at(entry, "/name") == model))
}

/// How far the download of a model has come.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PullProgress {
    /// What Ollama is doing, in its own words.
    pub status: String,
    /// How many bytes have arrived.
    pub completed: u64,
    /// How many bytes the layers that are known so far have together.
    pub total: u64,
}

/// Downloads a model, and reports each step. Dropping the future cancels the pull. Ollama keeps what it has downloaded.
pub async fn pull(transport: &dyn Transport, model: &str, report: &dyn Fn(PullProgress)) -> Result<(), String> {
    let broken = |error: TransportError| format!("the connection broke ({error})");
    let response = transport.send(Request::post("/api/pull", json!({ "model": model }))).await.map_err(broken)?;
    if response.status != 200 {
        return Err(errors::from_response(response.status, &response.text().await.map_err(broken)?).detail);
    }
    let (mut lines, mut layers) = (lines(response.body), HashMap::new());
    while let Some(line) = lines.try_next().await.map_err(broken)? {
        let Ok(line) = serde_json::from_str::<Value>(&line) else { continue };
        if let Some(reason) = errors::text_in(&line) {
            return Err(reason);
        }
        let (status, bytes) = (text_at(&line, "/status"), |key: &str| line.get(key).and_then(Value::as_u64));
        if status == "success" {
            return Ok(());
        }
        if let Some(total) = bytes("total") {
            layers.insert(text_at(&line, "/digest"), (bytes("completed").unwrap_or(0), total));
        }
        let add = |sum: (u64, u64), layer: &(u64, u64)| (sum.0.saturating_add(layer.0), sum.1.saturating_add(layer.1));
        let (completed, total) = layers.values().fold((0, 0), add);
        report(PullProgress { status, completed, total });
    }
    Err("the download ended before it was complete".into())
}

/// Whether `version` comes before `than`. It does not if it is unknown, or is a development build's 0.0.0.
pub fn is_older(version: &str, than: &str) -> bool {
    let parts = |text: &str| text.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
    parts(version).iter().any(|part| *part > 0) && parts(version) < parts(than)
}

fn listed(reply: &Value) -> impl Iterator<Item = &Value> {
    reply.get("models").and_then(Value::as_array).into_iter().flatten()
}
