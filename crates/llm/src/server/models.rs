//! Describes a model server and the models that it has.

use serde_json::Value;

use crate::transport::{Request, Transport, TransportError};
use crate::{ModelSetup, Sampling, WireFormat};

/// Where Ollama listens unless it is told otherwise.
pub const DEFAULT_ADDRESS: &str = "http://127.0.0.1:11434";

/// What a server has said about itself.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelServer {
    /// The format that it speaks.
    pub wire_format: WireFormat,
    /// Its version. It is empty if the server does not say.
    pub version: String,
    /// The models that it has.
    pub models: Vec<InstalledModel>,
    /// Whether it has no list of models, so that `models` is only what the user has named.
    pub is_unlisted: bool,
}

/// A model that a server has, and what it can do.
#[derive(Clone, Debug, PartialEq)]
pub struct InstalledModel {
    /// The name by which the server knows it.
    pub name: String,
    /// Whether it can call tools, as far as is known.
    pub tools: bool,
    /// Whether it can be asked to think.
    pub thinking: bool,
    /// Whether it takes a level of thinking in place of on or off.
    pub has_think_levels: bool,
    /// Whether it runs in Ollama's cloud, and not on this computer.
    pub remote: bool,
    /// The largest context window that it allows, if the server says.
    pub longest_context: Option<u32>,
}

/// Why a server could not be asked about itself.
#[derive(Clone, Debug, PartialEq)]
pub enum DiscoveryError {
    /// No response came. A browser gives no useful reason for that, so [`super::diagnostics`] works one out.
    NoResponse(TransportError),
    /// Ollama refuses the `Host` header, as it does behind many tunnels.
    HostRefused,
    /// It wants a key, or another one.
    KeyRefused,
    /// Something answers, but not as a model server does.
    NoModelServer,
}

impl ModelServer {
    /// Fits the wanted settings to what the model can do, since asking one that cannot think to think is an error.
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
                WireFormat::OpenAi | WireFormat::Responses | WireFormat::Anthropic => u32::MAX,
            },
            reply_tokens: wanted.reply_tokens,
            has_think_levels: model.has_think_levels,
            // Ollama's cloud cannot hold a reply to a schema.
            refused_fields: model.remote.then(|| "format".into()).into_iter().collect(),
        }
    }

    /// Finds a model by its name. As in Ollama's own commands, a name with no tag means `:latest`.
    pub fn find(&self, name: &str) -> Option<&InstalledModel> {
        self.models.iter().find(|model| model.name == name || model.name.strip_suffix(":latest") == Some(name))
    }

    /// Chooses the wanted model if it is installed, else a Gemma 4, else the first with tools, else the first. A cloud
    /// model would send the chat off this computer, so it is only used when asked for.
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
        // Ollama refuses a host name with an empty body. Another server's 403 says why, and is about the key.
        403 => match response.text().await.unwrap_or_default().trim() {
            "" => Err(DiscoveryError::HostRefused),
            _ => Err(DiscoveryError::KeyRefused),
        },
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
            has_think_levels: false,
            remote,
            longest_context: None,
        };
        let models = vec![
            model("embed", false, false),
            model("gemma4:cloud", true, true),
            model("qwen", true, false),
            model("gemma4:e4b", true, false),
        ];
        let mut server =
            ModelServer { wire_format: Default::default(), version: String::new(), models, is_unlisted: false };
        assert_eq!(server.choose("gone").unwrap().name, "gemma4:e4b");
        server.models.pop();
        assert_eq!(server.choose("").unwrap().name, "qwen");
    }
}
