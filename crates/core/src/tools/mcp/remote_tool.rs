//! Calls one tool of a server, and says what its results and failures mean.

use std::rc::Rc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use rebound_base::json::{array_at, is_equal, text_at};
use rebound_base::text::has_phrase;
use rebound_base::time::Timestamp;
use rebound_llm::Arguments;
use serde_json::Value;

use super::protocol::INVALID_PARAMS;
use super::{McpClient, McpError};
use crate::config::ToolSpec;
use crate::schema::validator::Validator;
use crate::tools::{Tool, ToolError, ToolOutput, ToolResult};

/// The most values of structured content that are looked for in a text.
const MAX_COMPARED: usize = 200;

/// A tool that runs on an MCP server.
pub struct RemoteTool {
    /// Its description, under the name that the model is given.
    pub spec: ToolSpec,
    /// Its definition as the server listed it.
    pub(super) listed: Value,
    pub(super) client: Rc<dyn McpClient>,
}

impl RemoteTool {
    /// Gives the server's name for it. The model may know it by another.
    pub fn own_name(&self) -> String {
        text_at(&self.listed, "/name")
    }
}

impl Tool for RemoteTool {
    fn spec(&self) -> ToolSpec {
        self.spec.clone()
    }

    fn call<'a>(&'a self, arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, ToolResult> {
        Box::pin(async move {
            let output = read_result(&self.client.call(&self.listed, arguments).await.map_err(tool_error)?)?;
            let promised = self.listed.get("outputSchema").zip(output.structured.as_deref());
            match promised.and_then(|(schema, data)| Validator::new(schema).problems(data).into_iter().next()) {
                Some(problem) => {
                    Err(ToolError::Unexpected(format!("its result breaks its own schema: {}", problem.text)))
                }
                None => Ok(output),
            }
        })
    }

    fn prefetch<'a>(&'a self, arguments: &'a Arguments, now: Timestamp) -> LocalBoxFuture<'a, Option<ToolResult>> {
        Box::pin(async move { Some(self.call(arguments, now).await) })
    }
}

/// Reads the result of `tools/call`.
pub fn read_result(result: &Value) -> ToolResult {
    if text_at(result, "/resultType") == "input_required" {
        return Err(ToolError::Flagged("it asks for input in mid-call, which Rebound cannot give".into()));
    }
    let (blocks, structured) = (array_at(result, "content").to_vec(), result.get("structuredContent").cloned());
    let mut lines: Vec<String> = blocks.iter().map(block).collect();
    // Structured content should be repeated as text, and the model needs one copy. Some servers only sum it up there.
    let unsaid =
        structured.as_ref().filter(|data| !data.is_null() && (lines.is_empty() || !is_said(data, &lines.join("\n"))));
    lines.extend(unsaid.map(Value::to_string));
    let output = ToolOutput { text: lines.join("\n"), blocks, structured: structured.map(Box::new) };
    if result.get("isError") == Some(&Value::Bool(true)) { Err(ToolError::Flagged(output)) } else { Ok(output) }
}

/// Whether a text has all that this data holds: as the same JSON, or value by value.
fn is_said(data: &Value, text: &str) -> bool {
    if serde_json::from_str::<Value>(text).is_ok_and(|json| is_equal(&json, data)) {
        return true;
    }
    let (mut open, mut compared) = (vec![data], 0);
    while let Some(value) = open.pop() {
        compared += 1;
        match value {
            _ if compared > MAX_COMPARED => return false,
            Value::Array(items) => open.extend(items),
            Value::Object(fields) => open.extend(fields.values()),
            Value::String(part) if text.contains(part) => {}
            Value::Null => {}
            other if has_phrase(text, &other.to_string()) => {}
            _ => return false,
        }
    }
    true
}

fn block(block: &Value) -> String {
    let text = ["/text", "/resource/text"].into_iter().find_map(|at| block.pointer(at)?.as_str());
    let place = ["/uri", "/resource/uri", "/mimeType"].into_iter().find_map(|at| block.pointer(at)?.as_str());
    text.map_or_else(|| format!("[{}: {}]", text_at(block, "/type"), place.unwrap_or("not shown")), str::to_owned)
}

/// Turns a client's error into a tool's. Only a failure that shows that nothing ran may count as a plain refusal.
pub fn tool_error(error: McpError) -> ToolError {
    let cause = format!("the server {}", error.to_string().split(". ").next().unwrap_or_default());
    match error {
        McpError::Status { status: 429, retry_after_s } => {
            ToolError::RateLimited { wait: retry_after_s.map(|seconds| Duration::from_secs(seconds.into())) }
        }
        McpError::NoResponse | McpError::Silent | McpError::Blocked | McpError::Broken => ToolError::Broken(cause),
        McpError::Status { status: 408 | 500.., .. } => ToolError::Broken(cause),
        McpError::Status { .. } | McpError::SessionHidden => ToolError::Flagged(cause.into()),
        McpError::Protocol { code: INVALID_PARAMS, message } => ToolError::BadInput(message),
        McpError::Protocol { .. } | McpError::NotMcp | McpError::Endless(_) => ToolError::Unexpected(cause),
    }
}
