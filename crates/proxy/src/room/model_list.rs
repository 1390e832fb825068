//! Describes the shared model to attendees. The host's own server would also list its other models, and their prompts.

use rebound_llm::WireFormat;
use rebound_llm::server::{InstalledModel, ModelServer};
use serde_json::{Value, json};

/// Gives what the route at `path` says on a server that has only this model, or `None` if it has no such route.
pub fn model_list(server: &ModelServer, model: &InstalledModel, path: &str) -> Option<Value> {
    let (name, remote_host) = (&model.name, if model.remote { "cloud" } else { "" });
    Some(match (server.wire_format == WireFormat::Ollama, path) {
        (true, "/api/version") => json!({ "version": server.version }),
        (true, "/api/tags") => json!({ "models": [{ "name": name, "remote_host": remote_host }] }),
        (true, "/api/show") => {
            let capabilities: Vec<&str> = ["tools"].into_iter().chain(model.thinking.then_some("thinking")).collect();
            let architecture = if model.has_think_levels { "gptoss" } else { "other" };
            let context_length = format!("{architecture}.context_length");
            let info = json!({ "general.architecture": architecture, context_length: model.longest_context });
            json!({ "capabilities": capabilities, "model_info": info })
        }
        (false, "/v1/models") => json!({ "object": "list", "data": [{ "id": name, "object": "model" }] }),
        _ => return None,
    })
}
