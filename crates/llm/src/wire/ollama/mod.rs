//! Ollama: the dialect of its `/api/chat`, and its other endpoints.

mod reply;
mod request;

use futures::{StreamExt, TryStreamExt};
use serde_json::json;

use super::{Codec, Frame, Frames, errors};
use crate::server::ollama;
use crate::transport::{Body, Request, lines};
use crate::{ModelError, ModelErrorKind, ModelSetup, Prompt, Reply};

const CHAT_PATH: &str = "/api/chat";

pub struct Ollama;

impl Codec for Ollama {
    fn write_request(&self, model: &ModelSetup, prompt: &Prompt) -> Request {
        Request::post(CHAT_PATH, request::write(model, prompt))
    }

    fn read_request(&self, request: &Request) -> Option<Prompt> {
        // A request with no messages only loads or unloads the model.
        request::read(request.body.as_ref()?).filter(|prompt| !prompt.messages.is_empty())
    }

    fn read_frames(&self, body: Body) -> Frames {
        lines(body).map_ok(|raw| Frame { meaning: reply::read(&raw), raw }).boxed_local()
    }

    fn write_piece(&self, piece: &Reply, is_last: bool) -> String {
        reply::write(piece, is_last)
    }

    fn write_whole(&self, reply: &Reply) -> String {
        reply::write(reply, true)
    }

    fn read_error(&self, status: u16, body: &str) -> ModelError {
        errors::from_response(status, body)
    }

    fn write_error(&self, reason: &str) -> String {
        json!({ "error": reason }).to_string()
    }

    /// Before 0.32.15, a parser error can hang the model's next request. Unloading it clears that.
    fn reset_after(&self, model: &ModelSetup, error: &ModelError) -> Option<Request> {
        let may_hang = error.kind == ModelErrorKind::UnparsedCall
            && ollama::is_older(&model.server_version, ollama::RECOMMENDED_VERSION);
        may_hang.then(|| Request::post(CHAT_PATH, json!({ "model": model.name, "messages": [], "keep_alive": 0 })))
    }
}
