//! Lists the models of a server that has `/v1/models`, as OpenAI's and Anthropic's formats both do.

use rebound_base::json::text_at;
use serde_json::Value;

use super::models::fetch;
use super::{DiscoveryError, InstalledModel, ModelServer};
use crate::WireFormat;
use crate::transport::{ANTHROPIC_VERSION, Request, Transport};

/// Lists the models. The list says little of the server's routes, and nothing of what a model can do, so the first
/// request finds out.
pub(super) async fn discover(transport: &dyn Transport) -> Result<ModelServer, DiscoveryError> {
    let request = Request::get("/v1/models");
    let (list, wants_version) = match fetch(transport, request.clone()).await {
        Ok(list) => (list, false),
        Err(error) => {
            let as_anthropic = Request { headers: [ANTHROPIC_VERSION].into_iter().collect(), ..request };
            (fetch(transport, as_anthropic).await.map_err(|_| error)?, true)
        }
    };
    let entries = list.get("data").ok_or(DiscoveryError::NoModelServer)?.as_array().into_iter().flatten();
    let is_anthropic = wants_version || (text_at(&list, "/data/0/type") == "model" && list.get("object").is_none());
    Ok(ModelServer {
        wire_format: if is_anthropic { WireFormat::Anthropic } else { WireFormat::OpenAi },
        version: String::new(),
        models: entries.map(|entry: &Value| model(text_at(entry, "/id"))).collect(),
        is_unlisted: false,
    })
}

impl ModelServer {
    /// Describes a server that lists no models, and is taken to have the one that the user has named.
    pub fn unlisted(wire_format: WireFormat, name: &str) -> Self {
        let models = (!name.is_empty()).then(|| model(name.into())).into_iter().collect();
        Self { wire_format, version: String::new(), models, is_unlisted: true }
    }
}

fn model(name: String) -> InstalledModel {
    // LM Studio lists its embedding model among the others.
    let tools = !name.contains("embed");
    InstalledModel { name, tools, thinking: true, has_think_levels: false, remote: false, longest_context: None }
}
