//! Speaks JSON-RPC over Streamable HTTP: one POST, whose reply is JSON or a stream of events.

use std::cell::Cell;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rebound_base::json::text_at;
use rebound_base::time::Clock;
use rebound_llm::Arguments;
use rebound_llm::transport::{Headers, Request, Response, Transport};
use serde_json::Value;

use super::McpError;
use super::protocol::{LIST_CHANGED, answer_to, outcome};
use super::resumable_stream::ResumableStream;

/// Sends messages to one endpoint with the same headers.
pub struct JsonRpcPost<'a> {
    /// The way to the endpoint.
    pub transport: &'a dyn Transport,
    /// The clock for the wait before a stream is resumed.
    pub clock: &'a dyn Clock,
    /// The headers of the protocol and the session.
    pub headers: Headers,
    /// What is set when the server announces a change to its tools.
    pub list_changed: &'a Cell<bool>,
}

/// Posts one message.
pub async fn post(transport: &dyn Transport, mut headers: Headers, message: Value) -> Result<Response, McpError> {
    headers.add("Content-Type", "application/json");
    headers.add("Accept", "application/json, text/event-stream");
    transport.send(Request { headers, ..Request::post("", message) }).await.map_err(|_| McpError::NoResponse)
}

impl JsonRpcPost<'_> {
    /// Posts one message.
    pub async fn send(&self, message: Value) -> Result<Response, McpError> {
        post(self.transport, self.headers.clone(), message).await
    }

    /// Reads the result of the request with this id.
    pub async fn read(&self, response: Response, id: u64) -> Result<Value, McpError> {
        let (status, retry_after_s) = (response.status, response.retry_after_s(self.clock.now()));
        let is_stream = response.headers.get("content-type").is_some_and(|kind| kind.starts_with("text/event-stream"));
        if status == 200 && is_stream {
            return self.read_stream(response, id).await;
        }
        let body = response.text().await.map_err(|_| McpError::Broken)?;
        match serde_json::from_str::<Value>(&body) {
            Ok(message) if status == 200 || (status == 400 && is_error_of_the_call(&message)) => outcome(message),
            _ if status == 200 => Err(McpError::NotMcp),
            _ => Err(McpError::Status { status, retry_after_s }),
        }
    }

    /// Reads events until the result comes.
    async fn read_stream(&self, response: Response, id: u64) -> Result<Value, McpError> {
        let resume = async |last_id: &str| {
            let mut headers = self.headers.clone();
            headers.add("Accept", "text/event-stream");
            headers.add("Last-Event-ID", last_id);
            self.transport.send(Request { headers, ..Request::get("") }).await.ok()
        };
        let mut stream = ResumableStream::new(response, self.clock);
        while let Some(data) = stream.next(&resume).await {
            let Ok(message) = serde_json::from_str::<Value>(&data) else { continue };
            match (message.get("id"), message.get("method")) {
                (Some(its_id), None) if *its_id == id => return outcome(message),
                (Some(_), Some(_)) => drop(self.send(answer_to(&message)).await),
                (None, Some(method)) if method == LIST_CHANGED => self.list_changed.set(true),
                _ => {}
            }
        }
        Err(McpError::Broken)
    }
}

/// Whether an error under status 400 is about the call. It may also be about the session, which the status says well
/// enough.
fn is_error_of_the_call(message: &Value) -> bool {
    let words = text_at(message, "/error/message").to_lowercase();
    message.pointer("/error/code").is_some() && !words.contains("session") && !words.contains("not initialized")
}

/// Writes a text as the value of a header. Whatever is not plainly safe in a header is wrapped in base64, as the
/// protocol has it.
pub fn header_value(text: &str) -> String {
    let is_plain =
        text.chars().all(|c| c.is_ascii_graphic() || c == ' ') && text.trim() == text && !text.starts_with("=?");
    if is_plain { text.into() } else { format!("=?base64?{}?=", STANDARD.encode(text)) }
}

/// Lists the parameters that a schema wants repeated as headers, each with its name for that and its JSON pointer.
pub fn marked_parameters(schema: &Value) -> Vec<(&Value, String)> {
    let mut found = Vec::new();
    for (name, property) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
        let step = format!("/{}", name.replace('~', "~0").replace('/', "~1"));
        found.extend(property.get("x-mcp-header").map(|mark| (mark, step.clone())));
        found.extend(marked_parameters(property).into_iter().map(|(mark, rest)| (mark, format!("{step}{rest}"))));
    }
    found
}

/// Whether a value is a text that HTTP allows as the name of a header.
pub fn is_header_name(mark: &Value) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    mark.as_str().is_some_and(|name| !name.is_empty() && name.chars().all(is_allowed))
}

/// Adds a header for each argument that the schema wants repeated as one.
pub fn add_parameter_headers(headers: &mut Headers, schema: &Value, arguments: &Arguments) {
    let arguments = Value::Object(arguments.clone());
    for (mark, pointer) in marked_parameters(schema) {
        if let Some((name, value)) = mark.as_str().zip(arguments.pointer(&pointer).filter(|value| !value.is_null())) {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            headers.add(&format!("Mcp-Param-{name}"), header_value(&text));
        }
    }
}
