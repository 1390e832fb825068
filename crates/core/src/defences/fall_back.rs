//! Answers from a tool's cache while the tool is down. It never stands in for a write.

use rebound_llm::Invocation;

use super::{About, Answer, Concern, Hooks, Pending, Recovery};
use crate::pipeline::Runtime;
use crate::tools::{CACHED_PREFIX, Fallback, Tool, ToolError};

const EXPLANATION: &str = "While a tool is down, a cached value stands in and is flagged.";

/// The hooks of Fall back.
pub struct FallBack;

impl Hooks for FallBack {
    fn about(&self) -> About {
        About { works_in_relay: true, ..About::new(Concern::ToolFails, "Fall back", EXPLANATION) }
    }

    fn recover<'a>(
        &self,
        runtime: &'a Runtime<'a>,
        call: &'a Invocation,
        error: &'a ToolError,
    ) -> Pending<'a, Recovery> {
        Box::pin(async move {
            let may_stand_in = error.kind().is_transient() && !runtime.effect_of(call).may_write();
            let tool = runtime.tools.tool(&call.name).filter(|_| may_stand_in)?;
            let Fallback { output, source } = tool.fallback(&call.arguments, runtime.clock.now()).await?;
            let note = format!("Note: the live service is down. This comes from {source}.");
            Some(Recovery::StandIn(Answer { output: output.into(), prefix: CACHED_PREFIX, note: Some(note) }))
        })
    }

    fn alternatives(&self, tool: &dyn Tool) -> Option<String> {
        tool.cached()
    }
}
