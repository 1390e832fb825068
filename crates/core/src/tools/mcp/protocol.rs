//! Words the messages of MCP that are the same over every transport.

use rebound_base::json::{is_too_deep, text_at};
use rebound_base::text::clip;
use rebound_llm::Arguments;
use serde_json::{Value, json};

use super::{MAX_PAGES, McpError};

/// The version of the protocol that has no sessions.
pub const STATELESS_VERSION: &str = "2026-07-28";
/// The newest version that starts with `initialize`.
const SESSION_VERSION: &str = "2025-11-25";
/// The notification by which a server announces a change to its tools.
pub const LIST_CHANGED: &str = "notifications/tools/list_changed";
/// The JSON-RPC error for a method that is not known.
pub const METHOD_NOT_FOUND: i64 = -32601;
/// The JSON-RPC error for an unknown tool or bad arguments.
pub const INVALID_PARAMS: i64 = -32602;
const MAX_DEPTH: usize = 60;
/// How often a server may ask for the same call to be made again, with its state.
const MAX_ROUNDS: usize = 20;

fn client() -> Value {
    json!({ "name": "rebound", "version": env!("CARGO_PKG_VERSION") })
}

/// Gives the parameters of `initialize`.
pub fn greeting() -> Value {
    json!({ "protocolVersion": SESSION_VERSION, "capabilities": {}, "clientInfo": client() })
}

/// Writes a request.
pub fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params })
}

/// Writes the notification that ends the greeting.
pub fn initialized() -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })
}

/// Writes the notification that the tools have changed.
pub fn list_changed() -> Value {
    json!({ "jsonrpc": "2.0", "method": LIST_CHANGED })
}

/// Writes the notification that gives up on a request.
pub fn cancellation(id: impl Into<Value>) -> Value {
    let params = json!({ "requestId": id.into(), "reason": "The client no longer waits for the result." });
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params })
}

/// Adds what every request of the stateless era must say about its client.
pub fn stateless(mut params: Value) -> Value {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": client(),
    });
    params.as_object_mut().map(|params| params.insert("_meta".into(), meta));
    params
}

/// Answers a request of the server's own. An older server may send one, and wait.
pub fn answer_to(request: &Value) -> Value {
    let refusal = json!({ "code": METHOD_NOT_FOUND, "message": "not supported" });
    let (field, answer) =
        if text_at(request, "/method") == "ping" { ("result", json!({})) } else { ("error", refusal) };
    json!({ "jsonrpc": "2.0", "id": request.get("id"), field: answer })
}

/// Gives the result in a response, or its error.
pub fn outcome(mut response: Value) -> Result<Value, McpError> {
    if let Some(code) = response.pointer("/error/code").and_then(Value::as_i64) {
        return Err(McpError::Protocol { code, message: clip(&text_at(&response, "/error/message"), 300) });
    }
    response.get_mut("result").map(Value::take).filter(|result| !is_too_deep(result, MAX_DEPTH)).ok_or(McpError::NotMcp)
}

/// Gathers the tools from every page that `list` gives for its parameters.
pub async fn all_pages(list: impl AsyncFn(Value) -> Result<Value, McpError>) -> Result<Vec<Value>, McpError> {
    let (mut tools, mut params) = (Vec::new(), json!({}));
    for _ in 0..MAX_PAGES {
        let page = list(params).await?;
        tools.extend(page.get("tools").and_then(Value::as_array).ok_or(McpError::NotMcp)?.iter().cloned());
        // An empty cursor is still a cursor.
        let Some(cursor) = page.get("nextCursor").and_then(Value::as_str) else { return Ok(tools) };
        params = json!({ "cursor": cursor });
    }
    Err(McpError::Endless(MAX_PAGES))
}

/// Makes a call through `send`, and again for as long as the server only wants its own state back.
pub async fn call_to_its_end(
    name: &str,
    arguments: &Arguments,
    send: impl AsyncFn(Value) -> Result<Value, McpError>,
) -> Result<Value, McpError> {
    let mut result = send(json!({ "name": name, "arguments": arguments })).await?;
    for _ in 0..MAX_ROUNDS {
        let asks_the_user = result.get("inputRequests").and_then(Value::as_object).is_some_and(|it| !it.is_empty());
        let is_unfinished = text_at(&result, "/resultType") == "input_required" && !asks_the_user;
        let Some(state) = result.get("requestState").filter(|_| is_unfinished) else { break };
        result = send(json!({ "name": name, "arguments": arguments, "requestState": state })).await?;
    }
    Ok(result)
}
