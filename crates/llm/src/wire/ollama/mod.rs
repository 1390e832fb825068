//! Reads and writes the wire format of Ollama's `/api/chat`.

mod reply;
mod tool;

use futures::{StreamExt, TryStreamExt};
use rebound_base::json::Object;
use rebound_base::versioned::compact;
pub use reply::write_piece;
use serde_json::{Value, json};

use super::chat_format::{ChatFormat, overlaid, write_fields};
use super::{Codec, Frame, Frames, ReplyHeader};
use crate::delta::accumulate;
use crate::server::ollama::{RECOMMENDED_VERSION, is_older};
use crate::transport::{Body, Request, Response, lines};
use crate::{Block, Message, ModelError, ModelErrorKind, ModelSetup, Prompt, Reply, Role, WireFormat};

const FORMAT: ChatFormat = ChatFormat {
    schema_at: "/format",
    seed_at: "/options/seed",
    write_schema: |schema| ("format", schema.clone()),
    has_tools_with_schema: true,
    write_message,
    write_tool: tool::write,
};

/// The codec of Ollama's own format.
pub struct Ollama;

impl Codec for Ollama {
    fn write_request(&self, model: &ModelSetup, prompt: &Prompt) -> Request {
        // `think` is always sent, since leaving it out means "on". With `truncate` and `shift` off, an overflow is an
        // error. Ollama would otherwise drop the question silently.
        let level = if model.think { "medium" } else { "low" };
        let think = if model.has_think_levels { json!(level) } else { json!(model.think) };
        let settings = json!({
            "model": model.name, "stream": true, "think": think, "truncate": false, "shift": false, "keep_alive": "30m",
            "options": { "num_ctx": model.context_tokens, "num_predict": model.reply_tokens, "seed": prompt.seed, "temperature": model.temperature },
        });
        Request::post(WireFormat::Ollama.path(), FORMAT.write_request(model, settings, prompt))
    }

    /// A request with no messages only loads or unloads the model, so it is not read.
    fn read_request(&self, body: &str) -> Option<Prompt> {
        FORMAT.read_request(body).filter(|prompt| !prompt.messages.is_empty())
    }

    fn read_reply(&self, body: Body) -> Frames {
        lines(body).map_ok(|line| Frame { event: reply::read(&line), size: line.len() }).boxed_local()
    }

    fn write_reply(&self, reply: &Reply, header: Option<ReplyHeader<'_>>) -> String {
        let mut line = write_piece(reply, true);
        if let Some(ReplyHeader { model, created, .. }) = header {
            let created = created.utc().format("%Y-%m-%dT%H:%M:%SZ").to_string();
            line.extend([("model".into(), model.into()), ("created_at".into(), created.into())]);
        }
        compact(&line) + "\n"
    }

    fn stream_type(&self) -> &'static str {
        "application/x-ndjson"
    }

    fn write_error(&self, status: u16, reason: &str) -> Response {
        Response::typed(status, "application/json", json!({ "error": reason }))
    }

    /// Before 0.32.15, a parser error can hang the model's next request. Unloading the model clears that.
    fn reset_after(&self, model: &ModelSetup, error: &ModelError) -> Option<Request> {
        let may_hang =
            error.kind == ModelErrorKind::UnparsedCall && is_older(&model.server_version, RECOMMENDED_VERSION);
        may_hang.then(|| {
            Request::post(WireFormat::Ollama.path(), json!({ "model": model.name, "messages": [], "keep_alive": 0 }))
        })
    }
}

/// Joins the lines of a response. The last has the counts.
pub(super) fn whole_response(body: &str) -> Value {
    let (mut whole, mut message) = (json!({}), Value::Null);
    for line in serde_json::Deserializer::from_str(body).into_iter::<Value>().map_while(Result::ok) {
        accumulate(&mut message, line.get("message").cloned().unwrap_or_default());
        whole = overlaid(whole, line);
    }
    overlaid(whole, json!({ "message": message }))
}

/// Writes a whole response so that it says `reply`.
pub(super) fn edit_response(whole: Value, reply: &Reply, header: ReplyHeader<'_>) -> String {
    let original =
        overlaid(json!({ "role": "assistant", "content": "" }), whole.get("message").cloned().unwrap_or_default());
    let message = FORMAT.over_original(&Message { role: Role::Assistant, blocks: reply.blocks(), original });
    let usual = serde_json::from_str(&Ollama.write_reply(reply, Some(header))).unwrap_or_default();
    format!("{}\n", overlaid(overlaid(usual, whole), json!({ "message": message })))
}

fn write_message(message: &Message) -> Object {
    let result = message.results().next();
    let images =
        message.blocks.iter().filter_map(|it| if let Block::Media(image) = it { image.get("data") } else { None });
    let texts = message.blocks.iter().filter(|it| !matches!(it, Block::Media(_))).filter_map(Block::text);
    let others = [
        ("images", images.cloned().collect()),
        ("thinking", message.thinking().into()),
        ("tool_calls", json!(message.calls().collect::<Vec<_>>())),
        ("tool_name", json!(result.map(|it| &it.tool))),
        ("tool_call_id", json!(result.map(|it| &it.call_id))),
    ];
    write_fields(message.role, texts.collect::<Vec<_>>().join("\n").into(), others)
}
