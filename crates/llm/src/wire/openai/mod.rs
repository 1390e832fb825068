//! Reads and writes the wire format of `/v1/chat/completions`, which most servers other than Ollama speak.

mod reply;

use rebound_base::json::Object;
use rebound_base::versioned::compact;
pub(super) use reply::ChunkReader;
use serde_json::{Value, json};
use siphasher::sip::SipHasher13;

use super::chat_format::{ChatFormat, overlaid, write_fields, write_tool};
use super::{Codec, Frames, ReplyHeader, assembly};
use crate::transport::{Body, Request, Response};
use crate::{Block, Message, ModelSetup, Prompt, Reply, Role, ToolCall, WireFormat};

const FORMAT: ChatFormat = ChatFormat {
    schema_at: "/response_format/json_schema/schema",
    seed_at: "/seed",
    write_schema: |schema| {
        ("response_format", json!({ "type": "json_schema", "json_schema": { "name": "reply", "schema": schema } }))
    },
    // A server cannot hold a reply to a schema and to its own grammar for calls at once.
    has_tools_with_schema: false,
    write_message,
    write_tool,
};

/// The codec of OpenAI's Chat Completions format.
pub struct OpenAi;

impl Codec for OpenAi {
    fn write_request(&self, model: &ModelSetup, prompt: &Prompt) -> Request {
        // OpenAI's reasoning models only know the second name, and many other servers only the first.
        let limit = if model.refuses("max_tokens") { "max_completion_tokens" } else { "max_tokens" };
        // This is not `reasoning_effort`, which servers that lack its value "none" refuse.
        let template = (!model.think).then(|| json!({ "enable_thinking": false }));
        let settings = json!({
            "model": model.name, "stream": true, "stream_options": { "include_usage": true }, limit: model.reply_tokens,
            "temperature": model.temperature, "seed": prompt.seed, "chat_template_kwargs": template,
        });
        // vLLM refuses any other type.
        let headers = [("Content-Type", "application/json")].into_iter().collect();
        Request { headers, ..Request::post(WireFormat::OpenAi.path(), FORMAT.write_request(model, settings, prompt)) }
    }

    fn read_request(&self, body: &str) -> Option<Prompt> {
        FORMAT.read_request(body)
    }

    fn read_reply(&self, body: Body) -> Frames {
        assembly::frames::<ChunkReader>(body)
    }

    fn write_reply(&self, reply: &Reply, header: Option<ReplyHeader<'_>>) -> String {
        as_body(&reply::write(reply, header), header)
    }

    fn stream_type(&self) -> &'static str {
        "text/event-stream"
    }

    fn write_error(&self, status: u16, reason: &str) -> Response {
        let kind = if status >= 500 { "server_error" } else { "invalid_request_error" };
        let error = json!({ "message": reason, "type": kind, "param": null, "code": null });
        Response::typed(status, "application/json", json!({ "error": error }))
    }
}

fn as_body(completion: &Value, header: Option<ReplyHeader<'_>>) -> String {
    if header.is_some_and(|it| it.is_streamed) {
        format!("data: {completion}\n\ndata: [DONE]\n\n")
    } else {
        compact(completion)
    }
}

/// Writes a whole completion so that it says `reply`.
pub(super) fn edit_response(whole: Value, reply: &Reply, header: ReplyHeader<'_>) -> String {
    let mut choice = whole.pointer("/choices/0").and_then(Value::as_object).cloned().unwrap_or_default();
    let original = choice.shift_remove("message").unwrap_or_default();
    let is_legacy = original.get("function_call").is_some_and(Value::is_object);
    let mut message = FORMAT.over_original(&Message { role: Role::Assistant, blocks: reply.blocks(), original });
    let (usual, field) = (reply::write(reply, Some(header)), if header.is_streamed { "delta" } else { "message" });
    if let Some(fields) = message.as_object_mut().filter(|_| is_legacy) {
        fields.shift_remove("tool_calls");
        fields.insert(
            "function_call".into(),
            usual.pointer(&format!("/choices/0/{field}/tool_calls/0/function")).cloned().into(),
        );
    }
    for (index, call) in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten().enumerate() {
        *call = overlaid(call.take(), json!({ "index": index }));
    }
    let reason = if is_legacy && !reply.calls.is_empty() { "function_call" } else { reply::finish_reason(reply) };
    let choice = overlaid(choice.into(), json!({ "index": 0, field: message, "finish_reason": reason }));
    let changed = json!({ "object": usual.get("object"), "choices": [choice] });
    as_body(&overlaid(overlaid(usual, whole), changed), Some(header))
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
    let is_ours = id.is_empty() || id.starts_with("invited_") || id.strip_prefix("call_").is_some_and(is_numbered);
    if is_ours { format!("{:09x}", SipHasher13::new().hash(id.as_bytes()) >> 28) } else { id.into() }
}
