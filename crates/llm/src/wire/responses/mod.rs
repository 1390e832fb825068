//! Reads and writes the wire format of OpenAI's `/v1/responses`, in which calls and results are items beside the messages.

mod items;
mod reader;
mod writer;

pub use items::{read_item, read_items};
pub(super) use reader::EventReader;
use rebound_base::json::array_at;
use serde_json::{Value, json};
pub(super) use writer::write_response;

use super::chat_format::overlaid;
use super::chat_messages::{first, first_text, read_demand, read_tools};
use super::openai::OpenAi;
use super::request_body::RequestBody;
use super::{Codec, Frames, ReplyHeader, assembly};
use crate::transport::{Body, Request, Response};
use crate::{ModelSetup, Prompt, Reply, ToolDefinition, WireFormat};

const SCHEMA_AT: &str = "/text/format/schema";

/// The codec of OpenAI's Responses format.
pub struct Responses;

impl Codec for Responses {
    fn write_request(&self, model: &ModelSetup, prompt: &Prompt) -> Request {
        // Nothing is left on the server, so the model's reasoning has to come along to be sent back.
        let settings = json!({
            "model": model.name, "stream": true, "max_output_tokens": model.reply_tokens, "temperature": model.temperature,
            "store": false, "include": ["reasoning.encrypted_content"],
        });
        let mut body = RequestBody::new(prompt, model, settings);
        let new_schema = prompt.format.as_ref().filter(|schema| body.start.pointer(SCHEMA_AT) != Some(schema));
        body.offer_tools(new_schema.is_none(), write_tool);
        if let Some(schema) = new_schema {
            let format =
                json!({ "format": { "type": "json_schema", "name": "reply", "schema": schema, "strict": false } });
            body.set("text", overlaid(body.start.get("text").cloned().unwrap_or_default(), format));
        }
        let input: Vec<Value> = prompt.messages.iter().flat_map(items::write).collect();
        if input != input_of(&body.start) {
            body.set("input", input.into());
        }
        let headers = [("Content-Type", "application/json")].into_iter().collect();
        Request { headers, ..Request::post(WireFormat::Responses.path(), body.finish()) }
    }

    fn read_request(&self, text: &str) -> Option<Prompt> {
        let body: Value = serde_json::from_str(text).ok()?;
        let input = Some(input_of(&body)).filter(|input| !input.is_empty())?;
        // Some items add tools in mid-conversation.
        let adding = input.iter().filter(|item| item.get("server_label").is_none());
        Some(Prompt {
            messages: read_items(&input),
            instructions: first_text(&body, &["/instructions"]),
            demand: read_demand(&body),
            tools: [&body].into_iter().chain(adding).flat_map(|it| read_tools(array_at(it, "tools"))).collect(),
            format: first(&body, &[SCHEMA_AT]).cloned(),
            seed: 0,
            original: Some(text.into()),
        })
    }

    fn read_reply(&self, body: Body) -> Frames {
        assembly::frames::<EventReader>(body)
    }

    fn write_reply(&self, reply: &Reply, header: Option<ReplyHeader<'_>>) -> String {
        write_response(json!({ "output": reply.original }), reply, header)
    }

    fn stream_type(&self) -> &'static str {
        "text/event-stream"
    }

    fn write_error(&self, status: u16, reason: &str) -> Response {
        OpenAi.write_error(status, reason)
    }
}

/// Lists a request's items. A plain text stands for one message of the user's.
pub fn input_of(body: &Value) -> Vec<Value> {
    match body.get("input") {
        Some(Value::String(text)) => vec![json!({ "role": "user", "content": text })],
        _ => array_at(body, "input").to_vec(),
    }
}

fn write_tool(ToolDefinition { name, description, parameters }: &ToolDefinition) -> Value {
    // Strict is this format's default, and would make every optional parameter a required one.
    json!({ "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false })
}
