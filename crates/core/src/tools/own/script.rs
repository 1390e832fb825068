//! What every sandbox runs, and how its answer is read. Sharing these keeps the page and the program alike.

use crate::tools::{ToolError, ToolResult};

/// A classic script. `runTool(tool, json)` then gives a promise of the two texts for [`outcome`].
pub fn source(body: &str) -> String {
    format!("{}async function tool(args) {{\n{body}\n}}", include_str!("harness.js"))
}

pub fn outcome(kind: &str, text: String) -> ToolResult {
    match kind {
        "ok" => Ok(text),
        "bad input" => Err(ToolError::BadInput(text)),
        "unavailable" => Err(ToolError::Unavailable(text)),
        _ => Err(ToolError::Unexpected(text)),
    }
}
