//! What every sandbox runs, and how its answer is read. Sharing these keeps the page and the program alike.

use crate::tools::{ToolError, ToolResult};

const HARNESS: &str = include_str!("harness.js");

/// A classic script. `runTool(tool, json)` then gives a promise of the three texts for [`outcome`].
pub fn source(body: &str) -> String {
    format!("{HARNESS}async function tool(args) {{\n{body}\n}}")
}

/// `stack` is the engine's trace of an error in the [`source`] of `body`.
pub fn outcome(body: &str, [kind, text, stack]: [String; 3]) -> ToolResult {
    match (kind.as_str(), line_in(body, &stack)) {
        ("ok", _) => Ok(text),
        ("bad input", _) => Err(ToolError::BadInput(text)),
        ("unavailable", _) => Err(ToolError::Unavailable(text)),
        (_, Some(line)) => Err(ToolError::Unexpected(format!("{text}, in line {line}"))),
        (_, None) => Err(ToolError::Unexpected(text)),
    }
}

/// Every engine ends a frame with `:line:column`. A body that breaks off is only found out after its last line.
fn line_in(body: &str, stack: &str) -> Option<usize> {
    let line_of = |frame: &str| frame.trim_end_matches(')').rsplit(':').nth(1)?.parse::<usize>().ok();
    let before = HARNESS.lines().count() + 1;
    let line = stack.lines().filter_map(line_of).find(|line| *line > before)? - before;
    Some(line.min(body.lines().count().max(1)))
}
