//! Reads and writes the wire format of `/v1/chat/completions`, which most servers other than Ollama speak.

mod reply;

use rebound_base::json::Object;
use rebound_base::versioned::compact;
use serde_json::{Value, json};
use siphasher::sip::SipHasher13;

use super::chat_messages::{ChatFormat, write_fields};
use super::{Codec, Frames, ReplyHeader};
use crate::transport::{Body, Request, Response};
use crate::{Block, Message, ModelSetup, Prompt, Reply, ToolCall};

const FORMAT: ChatFormat = ChatFormat {
    schema_at: "/response_format/json_schema/schema",
    seed_at: "/seed",
    write_schema: |schema| {
        ("response_format", json!({ "type": "json_schema", "json_schema": { "name": "reply", "schema": schema } }))
    },
    // A server cannot hold a reply to a schema and to its own grammar for calls at once.
    has_tools_with_schema: false,
    write_message,
};

/// The codec of OpenAI's Chat Completions format.
pub struct OpenAi;

impl Codec for OpenAi {
    fn write_request(&self, model: &ModelSetup, prompt: &Prompt) -> Request {
        let mut settings = json!({
            "model": model.name, "stream": true, "stream_options": { "include_usage": true },
            "max_tokens": model.reply_tokens, "temperature": model.temperature, "seed": prompt.seed,
        });
        if let Some(settings) = settings.as_object_mut().filter(|_| !model.think) {
            // This is not `reasoning_effort`, which servers that lack its value "none" refuse.
            settings.insert("chat_template_kwargs".into(), json!({ "enable_thinking": false }));
        }
        // vLLM refuses any other type.
        let headers = [("Content-Type", "application/json")].into_iter().collect();
        Request { headers, ..Request::post("/v1/chat/completions", FORMAT.write_request(settings, prompt)) }
    }

    fn read_request(&self, body: &str) -> Option<Prompt> {
        FORMAT.read_request(body)
    }

    fn read_reply(&self, body: Body) -> Frames {
        reply::read(body)
    }

    fn write_reply(&self, reply: &Reply, header: Option<ReplyHeader<'_>>) -> String {
        let body = compact(&reply::write(reply, header));
        if header.is_some_and(|it| it.is_streamed) { format!("data: {body}\n\ndata: [DONE]\n\n") } else { body }
    }

    fn stream_type(&self) -> &'static str {
        "text/event-stream"
    }

    fn write_error(&self, status: u16, reason: &str) -> Response {
        Response::typed(status, "application/json", json!({ "error": { "message": reason } }))
    }
}

fn write_message(message: &Message) -> Object {
    let part = |block: &Block| match block {
        Block::Media(media) => Some(media.clone()),
        other => Some(json!({ "type": "text", "text": other.text()? })),
    };
    let has_media = message.blocks.iter().any(|block| matches!(block, Block::Media(_)));
    let content = if has_media { message.blocks.iter().filter_map(part).collect() } else { message.text().into() };
    let call_id = message.results().next().map(|result| wire_id(&result.call_id));
    let calls = message.calls().map(write_call).collect();
    write_fields(message.role, content, [("tool_calls", calls), ("tool_call_id", json!(call_id))])
}

/// Writes a call for the history. Broken arguments there would fail every later request, so only its result quotes them.
fn write_call(ToolCall { id, function }: &ToolCall) -> Value {
    let arguments = if function.unreadable().is_some() { "{}".into() } else { compact(&function.arguments) };
    json!({ "id": wire_id(id), "type": "function", "function": { "name": function.name, "arguments": arguments } })
}

/// Gives the id to send. A server's own ids are kept, and ours become nine letters or digits, which is all that Mistral's templates take.
fn wire_id(id: &str) -> String {
    let is_numbered = |rest: &str| rest.contains('_') && rest.chars().all(|c| c.is_ascii_digit() || "_r".contains(c));
    let is_ours = id.starts_with("invited_") || id.strip_prefix("call_").is_some_and(is_numbered);
    if is_ours { format!("{:09x}", SipHasher13::new().hash(id.as_bytes()) >> 28) } else { id.into() }
}
