//! Reads and writes the wire format of Anthropic's `/v1/messages`, in which calls and results are blocks of a message.

mod blocks;
mod reader;
mod writer;

pub(super) use reader::EventReader;
use rebound_base::json::array_at;
use serde_json::{Value, json};
pub(super) use writer::write_response;

use super::chat_messages::{first_text, read_demand, read_message, read_tools};
use super::request_body::RequestBody;
use super::{Codec, Frames, ReplyHeader, assembly};
use crate::transport::{ANTHROPIC_VERSION, Body, Request, Response};
use crate::{Message, ModelSetup, Prompt, Reply, Role, ToolDefinition, WireFormat};

/// The codec of Anthropic's Messages format.
pub struct Anthropic;

impl Codec for Anthropic {
    /// A prompt's schema is not sent: the format only takes closed schemas, and a model can answer with a plain call.
    fn write_request(&self, model: &ModelSetup, prompt: &Prompt) -> Request {
        let is_own_system = |message: &&Message| message.role == Role::System && message.original.is_null();
        let system = prompt.messages.iter().find(is_own_system).map(Message::text);
        let settings = json!({
            "model": model.name, "stream": true, "max_tokens": model.reply_tokens, "temperature": model.temperature.min(1.0),
            "system": system,
        });
        let mut body = RequestBody::new(prompt, model, settings);
        body.offer_tools(true, write_tool);
        body.set("messages", blocks::write_messages(prompt.messages.iter().filter(|it| !is_own_system(it))).into());
        let headers = [("Content-Type", "application/json"), ANTHROPIC_VERSION].into_iter().collect();
        Request { headers, ..Request::post(WireFormat::Anthropic.path(), body.finish()) }
    }

    fn read_request(&self, text: &str) -> Option<Prompt> {
        let body: Value = serde_json::from_str(text).ok()?;
        Some(Prompt {
            messages: body.get("messages")?.as_array()?.iter().map(read_message).collect::<Option<_>>()?,
            instructions: first_text(&body, &["/system"]),
            demand: read_demand(&body),
            tools: read_tools(array_at(&body, "tools")),
            format: None,
            seed: 0,
            original: Some(text.into()),
        })
    }

    fn read_reply(&self, body: Body) -> Frames {
        assembly::frames::<EventReader>(body)
    }

    fn write_reply(&self, reply: &Reply, header: Option<ReplyHeader<'_>>) -> String {
        write_response(json!({ "content": reply.original }), reply, header)
    }

    fn stream_type(&self) -> &'static str {
        "text/event-stream"
    }

    fn write_error(&self, status: u16, reason: &str) -> Response {
        let kind = match status {
            403 => "permission_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            503 | 529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        Response::typed(
            status,
            "application/json",
            json!({ "type": "error", "error": { "type": kind, "message": reason } }),
        )
    }
}

fn write_tool(ToolDefinition { name, description, parameters }: &ToolDefinition) -> Value {
    json!({ "name": name, "description": description, "input_schema": parameters })
}
