//! Lists the models of a server that speaks OpenAI's format.

use rebound_base::json::text_at;
use serde_json::Value;

use super::models::fetch;
use super::{DiscoveryError, InstalledModel, ModelServer};
use crate::WireFormat;
use crate::transport::{Request, Transport};

/// Lists the models. The list says nothing of what a model can do, so the first request finds out.
pub(super) async fn discover(transport: &dyn Transport) -> Result<ModelServer, DiscoveryError> {
    let list = fetch(transport, Request::get("/v1/models")).await?;
    let entries = list.get("data").ok_or(DiscoveryError::NoModelServer)?.as_array().into_iter().flatten();
    let model = |entry: &Value| {
        let name = text_at(entry, "/id");
        // LM Studio lists its embedding model among the others.
        InstalledModel { tools: !name.contains("embed"), name, thinking: true, remote: false, longest_context: None }
    };
    Ok(ModelServer { wire_format: WireFormat::OpenAi, version: String::new(), models: entries.map(model).collect() })
}
