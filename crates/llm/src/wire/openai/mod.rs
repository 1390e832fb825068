//! The dialect of `/v1/chat/completions`, which most servers other than Ollama speak.

mod reply;
mod request;

use rebound_base::json::text_at;
use serde_json::{Value, json};

use super::{Codec, Frames, errors};
use crate::server::{DiscoveryError, InstalledModel, ModelServer, fetch};
use crate::transport::{Body, Request, Transport};
use crate::{ModelError, ModelSetup, Prompt, Reply, WireFormat};

pub struct OpenAi;

impl Codec for OpenAi {
    fn write_request(&self, model: &ModelSetup, prompt: &Prompt) -> Request {
        // vLLM refuses any other type.
        let headers = [("Content-Type", "application/json")].into_iter().collect();
        Request { headers, ..Request::post("/v1/chat/completions", request::write(model, prompt)) }
    }

    fn read_request(&self, request: &Request) -> Option<Prompt> {
        request::read(&serde_json::from_str(request.body.as_ref()?).ok()?)
    }

    fn read_frames(&self, body: Body) -> Frames {
        reply::read(body)
    }

    fn write_piece(&self, piece: &Reply, is_last: bool) -> String {
        let done = if is_last { "data: [DONE]\n\n" } else { "" };
        format!("data: {}\n\n{done}", reply::write(piece, "delta", is_last))
    }

    fn write_whole(&self, reply: &Reply) -> String {
        reply::write(reply, "message", true).to_string()
    }

    fn read_error(&self, status: u16, body: &str) -> ModelError {
        errors::from_response(status, body)
    }

    fn write_error(&self, reason: &str) -> String {
        json!({ "error": { "message": reason } }).to_string()
    }

    fn reset_after(&self, _model: &ModelSetup, _error: &ModelError) -> Option<Request> {
        None
    }
}

/// The list says nothing of what a model can do, so the first request finds out.
pub(crate) async fn discover(transport: &dyn Transport) -> Result<ModelServer, DiscoveryError> {
    let list = fetch(transport, Request::get("/v1/models")).await?;
    let entries = list.get("data").ok_or(DiscoveryError::NoModelServer)?.as_array().into_iter().flatten();
    let model = |entry: &Value| {
        let name = text_at(entry, "/id");
        // LM Studio lists its embedding model among the others.
        InstalledModel { tools: !name.contains("embed"), name, thinking: true, remote: false, longest_context: None }
    };
    Ok(ModelServer { dialect: WireFormat::OpenAi, version: String::new(), models: entries.map(model).collect() })
}
