//! Describes a model server and the models that it has.

use serde_json::Value;

use crate::transport::{Request, Transport, TransportError};
use crate::{ModelSetup, Sampling, WireFormat};

/// Where Ollama listens unless it is told otherwise.
pub const DEFAULT_ADDRESS: &str = "http://127.0.0.1:11434";

#[derive(Clone, Debug, PartialEq)]
pub struct ModelServer {
    pub wire_format: WireFormat,
    /// Empty if it does not say.
    pub version: String,
    pub models: Vec<InstalledModel>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct InstalledModel {
    pub name: String,
    pub tools: bool,
    pub thinking: bool,
    /// Runs in Ollama's cloud, not on this computer.
    pub remote: bool,
    pub longest_context: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DiscoveryError {
    /// A browser gives no useful reason for these; see [`super::reach`].
    NoResponse(TransportError),
    /// Ollama's check of the `Host` header, which tunnels trip.
    HostRefused,
    /// It wants a key, or another one.
    KeyRefused,
    NoModelServer,
}

impl ModelServer {
    /// Within what the model can do: asking one that cannot think to think is an error.
    pub fn setup(&self, model: &InstalledModel, wanted: Sampling) -> ModelSetup {
        ModelSetup {
            name: model.name.clone(),
            demo: false,
            wire_format: self.wire_format,
            server_version: self.version.clone(),
            temperature: wanted.temperature,
            think: wanted.think && model.thinking,
            context_tokens: match self.wire_format {
                WireFormat::Ollama => wanted.context_tokens.min(model.longest_context.unwrap_or(u32::MAX)),
                // Such a server sets its own.
                WireFormat::OpenAi => u32::MAX,
            },
            reply_tokens: wanted.reply_tokens,
        }
    }

    /// As in Ollama's own commands, a name with no tag means `:latest`.
    pub fn find(&self, name: &str) -> Option<&InstalledModel> {
        self.models.iter().find(|model| model.name == name || model.name.strip_suffix(":latest") == Some(name))
    }

    /// The wanted model if installed, else a Gemma 4, else the first with tools, else the first.
    /// A cloud model would send the chat off this computer, so it is only used when asked for.
    pub fn choose(&self, wanted: &str) -> Option<&InstalledModel> {
        let local = || self.models.iter().filter(|model| !model.remote);
        self.find(wanted)
            .or_else(|| local().find(|model| model.tools && model.name.to_lowercase().contains("gemma4")))
            .or_else(|| local().find(|model| model.tools))
            .or_else(|| local().next())
    }
}

pub(super) async fn fetch(transport: &dyn Transport, request: Request) -> Result<Value, DiscoveryError> {
    let response = transport.send(request).await.map_err(DiscoveryError::NoResponse)?;
    match response.status {
        200 => {
            let text = response.text().await.unwrap_or_default();
            serde_json::from_str(&text).map_err(|_| DiscoveryError::NoModelServer)
        }
        401 => Err(DiscoveryError::KeyRefused),
        403 => Err(DiscoveryError::HostRefused),
        _ => Err(DiscoveryError::NoModelServer),
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn gemma_4_is_picked_then_any_local_model_with_tools() {
        let model = |name: &str, tools, remote| InstalledModel {
            name: name.into(),
            tools,
            thinking: false,
            remote,
            longest_context: None,
        };
        let models = vec![
            model("embed", false, false),
            model("gemma4:cloud", true, true),
            model("qwen", true, false),
            model("gemma4:e4b", true, false),
        ];
        let mut server = ModelServer { wire_format: Default::default(), version: String::new(), models };
        assert_eq!(server.choose("gone").unwrap().name, "gemma4:e4b");
        server.models.pop();
        assert_eq!(server.choose("").unwrap().name, "qwen");
    }
}
