//! Defines what every sandbox runs, and how its answer is read. Sharing these keeps the page and the program alike.

use rebound_base::json::Object;
use rebound_base::versioned::compact;
use serde_json::json;

use super::Script;
use crate::config::validate_state;
use crate::tools::{TextResult, ToolError};

const HARNESS: &str = include_str!("harness.js");

/// What a running script posts: a kind, a text, and the engine's stack if it is an error.
pub type SandboxMessage = [String; 3];

impl Script<'_> {
    /// Gives the code to load, as a classic script. `runTool(tool, input, post)` then posts each [`SandboxMessage`].
    pub fn source(&self) -> String {
        format!("{HARNESS}async function tool(args) {{\n{}\n}}", self.body)
    }

    /// Gives the arguments and the state, as the JSON that `runTool` takes.
    pub fn input(&self) -> String {
        compact(&json!([self.arguments, *self.state.borrow()]))
    }

    /// Takes in one message, and gives the call's result, or `None` while the body is still running.
    pub fn receive(&self, [kind, text, stack]: SandboxMessage) -> Option<TextResult> {
        Some(match (kind.as_str(), line_in(self.body, &stack)) {
            ("state", _) => Err(ToolError::Unexpected(self.take_state(&text).err()?)),
            ("ok", _) => Ok(text),
            ("bad input", _) => Err(ToolError::BadInput(text)),
            ("unavailable", _) => Err(ToolError::Unavailable(text)),
            (_, Some(line)) => Err(ToolError::Unexpected(format!("{text}, in line {line}"))),
            (_, None) => Err(ToolError::Unexpected(text)),
        })
    }

    fn take_state(&self, json: &str) -> Result<(), String> {
        let state: Object = serde_json::from_str(json).map_err(|_| "the state is too large or too deep to keep")?;
        validate_state(&state)?;
        self.state.replace(state);
        Ok(())
    }
}

/// Finds the line of the body at which an error was thrown. Every engine ends a frame with `:line:column`. A body that
/// breaks off is only found out after its last line.
fn line_in(body: &str, stack: &str) -> Option<usize> {
    let line_of = |frame: &str| frame.trim_end_matches(')').rsplit(':').nth(1)?.parse::<usize>().ok();
    let before = HARNESS.lines().count() + 1;
    let line = stack.lines().filter_map(line_of).find(|line| *line > before)? - before;
    Some(line.min(body.lines().count().max(1)))
}
