//! Replies as bytes: reading what the server sent, and writing one that any client takes.

use futures::{StreamExt, stream};
use rebound_base::time::Timestamp;
use rebound_llm::transport::{Headers, Response};
use rebound_llm::{ModelError, Reply, WireFormat, codec, read_whole};
use serde_json::{Value, json};

use crate::ChatRequest;

/// From the whole body of a response whose status is 200.
pub fn read(asked: &ChatRequest, body: &[u8]) -> Result<Reply, ModelError> {
    let text = asked.secrets.out_of_message(&String::from_utf8_lossy(body));
    read_whole(asked.model.dialect, &text).map(|reply| asked.secrets.out_of_reply(reply))
}

/// Whether a stream that ends in these bytes may be whole. A client may ask again before the connection says so.
pub fn may_be_whole(ending: &[u8]) -> bool {
    let ending = String::from_utf8_lossy(ending);
    ending.ends_with('\n') && ["[DONE]", "\"done\":true", "\"done\": true"].iter().any(|sign| ending.contains(sign))
}

/// In one piece, with every field that a strict client wants.
pub fn write(asked: &ChatRequest, reply: &Reply, now: Timestamp) -> Response {
    let (model, is_streamed) = (&asked.model, asked.is_streamed());
    let mut body: Value = serde_json::from_str(&codec(model.dialect).write_whole(reply)).unwrap_or_default();
    if model.dialect == WireFormat::Ollama {
        let created = now.utc().format("%Y-%m-%dT%H:%M:%SZ").to_string();
        body.as_object_mut()
            .into_iter()
            .for_each(|it| it.extend([("model".into(), json!(model.name)), ("created_at".into(), json!(created))]));
        let media_type = if is_streamed { "application/x-ndjson" } else { "application/json" };
        return typed(200, media_type, asked.secrets.put_back(format!("{body}\n")));
    }
    let mut said = body.pointer("/choices/0/message").and_then(Value::as_object).cloned().unwrap_or_default();
    said.retain(|field, value| field == "content" || (*value != "" && *value != json!([])));
    let reason = match reply.calls.is_empty() {
        _ if reply.is_cut() => "length",
        true => "stop",
        false => "tool_calls",
    };
    let (object, field) = if is_streamed { ("chat.completion.chunk", "delta") } else { ("chat.completion", "message") };
    let body = json!({
        "id": format!("chatcmpl-{}", now.0), "object": object, "created": now.0 / 1000, "model": model.name,
        "choices": [{ "index": 0, field: said, "finish_reason": reason }],
        "usage": { "prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.reply_tokens, "total_tokens": reply.tokens() },
    });
    let body = asked.secrets.put_back(body.to_string());
    if is_streamed {
        typed(200, "text/event-stream", format!("data: {body}\n\ndata: [DONE]\n\n"))
    } else {
        typed(200, "application/json", body)
    }
}

pub fn refusal(format: WireFormat, status: u16, reason: &str) -> Response {
    typed(status, "application/json", codec(format).write_error(reason))
}

fn typed(status: u16, media_type: &str, body: String) -> Response {
    whole(status, [("Content-Type", media_type)].into_iter().collect(), body.into_bytes())
}

pub fn whole(status: u16, headers: Headers, body: Vec<u8>) -> Response {
    Response { status, headers, body: stream::iter([Ok(body)]).boxed_local() }
}

/// The first few lines of a stream, and never its last, or else half of the bytes.
pub fn opening(body: &[u8]) -> Vec<u8> {
    const LINES: usize = 4;
    let half = body.get(..body.len() / 2).unwrap_or_default();
    let lines = half.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
    Some(lines.take(LINES).collect::<Vec<_>>().concat())
        .filter(|lines| !lines.is_empty())
        .unwrap_or_else(|| half.to_vec())
}
