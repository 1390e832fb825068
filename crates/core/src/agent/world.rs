//! Where a run takes place.

use std::rc::Rc;
use std::sync::Arc;

use rebound_llm::Invocation;

use crate::tools::ToolRegistry;
use crate::tools::mcp::McpServer;
use crate::trace::Run;

#[derive(Clone)]
pub struct World {
    pub tools: ToolRegistry,
    /// Their tools are listed afresh for each run.
    pub servers: Vec<McpServer>,
    pub planner: Rc<dyn CallPlanner>,
    /// Follows the scenario's system prompt. It is fixed for a run, so that the prompt cache holds.
    pub briefing: Option<String>,
    /// The remembered texts that `briefing` holds. `None` when memory is off.
    pub remembered: Option<Vec<String>>,
    pub live_data: bool,
}

/// What a world can tell from the words of a question. It may invite a call, and never rejects an answer.
pub trait CallPlanner {
    /// The calls that the question of the last of `runs` plainly asks for, and the model has not made.
    fn missing_calls(&self, runs: &[Arc<Run>]) -> Vec<Invocation>;
}

impl World {
    pub(super) fn system_message(&self, prompt: &str) -> String {
        match &self.briefing {
            Some(briefing) => format!("{prompt}\n\n{briefing}").trim_start().into(),
            None => prompt.into(),
        }
    }
}
