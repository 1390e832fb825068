//! Defines where a run takes place: the tools and the knowledge that do not come from its scenario.

use crate::tools::ToolRegistry;
use crate::tools::mcp::McpServer;

/// What an agent has around it, whatever it is asked.
#[derive(Clone)]
pub struct World {
    /// The built-in tools.
    pub tools: ToolRegistry,
    /// The MCP servers. Their tools are listed afresh for each run.
    pub servers: Vec<McpServer>,
    /// The text that follows the scenario's system prompt. It is fixed for a run, so that the prompt cache holds.
    pub briefing: Option<String>,
    /// The remembered texts that `briefing` holds, or `None` when memory is off.
    pub remembered: Option<Vec<String>>,
    /// Whether the built-in tools use live services instead of sample data.
    pub live_data: bool,
}

impl World {
    pub(super) fn system_message(&self, prompt: &str) -> String {
        match &self.briefing {
            Some(briefing) => format!("{prompt}\n\n{briefing}").trim_start().into(),
            None => prompt.into(),
        }
    }
}
