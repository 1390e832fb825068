//! Writes a request's body over the one that its prompt was read from, or over Rebound's own settings.

use rebound_base::json::{Object, array_at};
use rebound_base::versioned::compact;
use serde_json::Value;

use crate::{ModelSetup, Prompt, ToolDefinition};

/// A body that is being written.
pub(super) struct RequestBody<'a> {
    prompt: &'a Prompt,
    /// The body before any change.
    pub start: Value,
    /// The body so far.
    pub fields: Object,
}

impl<'a> RequestBody<'a> {
    /// Starts from the prompt's own request if it has one, and otherwise from those `settings` that the server takes.
    pub fn new(prompt: &'a Prompt, model: &ModelSetup, mut settings: Value) -> Self {
        settings
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|field, value| !model.refuses(field) && !value.is_null()));
        let start = prompt.original.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(settings);
        Self { prompt, fields: start.as_object().cloned().unwrap_or_default(), start }
    }

    /// Adds the prompt's tools to a body that has none, or takes a body's tools away unless they are to be offered.
    pub fn offer_tools(&mut self, are_offered: bool, write: fn(&ToolDefinition) -> Value) {
        const ABOUT_TOOLS: [&str; 6] =
            ["tools", "functions", "tool_choice", "function_call", "parallel_tool_calls", "max_tool_calls"];
        let had_tools = ["tools", "functions"].iter().any(|field| !array_at(&self.start, field).is_empty());
        match (are_offered && !self.prompt.tools.is_empty(), had_tools) {
            (true, false) if self.prompt.original.is_none() => {
                self.set("tools", self.prompt.tools.iter().map(write).collect())
            }
            (false, true) => self.fields.retain(|field, _| !ABOUT_TOOLS.contains(&field.as_str())),
            _ => {}
        }
    }

    /// Sets one field.
    pub fn set(&mut self, field: &str, value: Value) {
        self.fields.insert(field.into(), value);
    }

    /// Gives the text to send, which is the original's own if nothing has changed.
    pub fn finish(self) -> String {
        self.prompt
            .original
            .clone()
            .filter(|_| self.start.as_object() == Some(&self.fields))
            .unwrap_or_else(|| compact(&self.fields))
    }
}
