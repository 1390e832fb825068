//! Answers from a cache while a tool that reads is down: the tool's own, or else its last good result.
//!
//! That result is read from the trace, so it never leaves its conversation, its trial or its client's credentials.

use std::time::Duration;

use rebound_base::time::format_duration;
use rebound_llm::Invocation;

use super::{About, Answer, Concern, Hooks, Pending, Recovery};
use crate::config::Effect;
use crate::pipeline::Runtime;
use crate::tools::{CACHED_PREFIX, Fallback, Tool, ToolError, messages};
use crate::trace::{Call, world_state};

const EXPLANATION: &str = "While a tool that reads is down, its last good result stands in and is flagged.";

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
            let may_stand_in = error.kind().is_transient() && runtime.effect_of(call) == Effect::Reads;
            let tool = runtime.tools.tool(&call.name).filter(|_| may_stand_in)?;
            let (output, source, is_trusted) = match tool.fallback(&call.arguments, runtime.clock.now()).await {
                Some(Fallback { output, source }) => (output, source, true),
                None => last_good(runtime, call).map(|Fallback { output, source }| (output, source, false))?,
            };
            let note = Some(format!("Note: the live service is down. This comes from {source}."));
            Some(Recovery::StandIn(Answer {
                output: output.into(),
                prefix: CACHED_PREFIX,
                note,
                stand_in: None,
                is_trusted,
            }))
        })
    }

    fn alternatives(&self, tool: &dyn Tool) -> Option<String> {
        tool.cached()
    }
}

/// Finds the last good result of the very same call. One that is too old, was too long to keep whole, or has been
/// followed by any change is of no use: a balance from before a payment would ask for a second.
fn last_good(runtime: &Runtime<'_>, call: &Invocation) -> Option<Fallback> {
    let conversation = runtime.journal.conversation();
    let (runs, tool) = (world_state::since_reset(conversation.runs()), runtime.tools.spec(&call.name)?);
    let newest_first = runs.iter().rev().flat_map(|run| run.calls().rev().map(move |earlier| (run, earlier)));
    let mut unchanged =
        newest_first.take_while(|(run, it)| !it.was_tried() || run.effect_of(it.invocation()) == Effect::Reads);
    let is_good =
        |earlier: &Call| earlier.succeeded() && !earlier.is_corrupted() && earlier.invocation().is_same_as(call);
    let (run, earlier) = unchanged.find(|(_, earlier)| is_good(earlier))?;
    let is_the_same_tool =
        run.tool(&call.name).is_some_and(|it| it.is_defined_like(tool) && it.metadata.server == tool.metadata.server);
    let age = runtime.clock.now().since(earlier.finished?);
    let is_young = age <= Duration::from_secs(runtime.scenario.policy.limits.cache_age_s.into());
    let is_whole = !earlier.result.as_ref()?.text.contains(messages::TOO_LONG);
    let source = format!("its last good result, {} old", format_duration(age));
    (is_the_same_tool && is_young && is_whole).then_some(Fallback { output: earlier.output()?.into(), source })
}
