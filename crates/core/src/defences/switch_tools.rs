//! Lets another tool do the job of one that is down. It never switches a write, and never to one.

use rebound_llm::Invocation;

use super::{About, Answer, Concern, Hooks, Pending, Recovery};
use crate::config::{Effect, StandIn};
use crate::pipeline::{CallContext, Runtime};
use crate::tools::{ToolError, classifier};

const EXPLANATION: &str = "While a tool that reads is down, its stand-in does the job.";

/// The hooks of Switch tools.
pub struct SwitchTools;

impl Hooks for SwitchTools {
    fn about(&self) -> About {
        About { works_in_relay: true, ..About::new(Concern::ToolFails, "Switch tools", EXPLANATION) }
    }

    /// Each call still goes to its own tool first, unless the breaker is open. So there is nothing to switch back.
    fn recover<'a>(
        &self,
        runtime: &'a Runtime<'a>,
        call: &'a Invocation,
        error: &'a ToolError,
    ) -> Pending<'a, Recovery> {
        Box::pin(async move {
            let tool = runtime
                .tools
                .spec(&call.name)
                .filter(|_| error.is_an_outage() && runtime.effect_of(call) == Effect::Reads)?;
            for stand_in in tool.metadata.stand_ins.iter().filter(|it| it.tool != call.name) {
                if let Some(answer) = ask(runtime, stand_in, call).await {
                    return Some(Recovery::StandIn(answer));
                }
            }
            None
        })
    }
}

/// Makes one attempt at a stand-in. Its refusal proves nothing about the tool that was meant, so it gives no answer.
async fn ask(runtime: &Runtime<'_>, stand_in: &StandIn, failed: &Invocation) -> Option<Answer> {
    let tools = &runtime.tools.with_backups();
    let spec =
        tools.spec(&stand_in.tool).filter(|it| it.metadata.effect == Effect::Reads && !it.metadata.asks_first)?;
    let mut call = stand_in.call_for(failed, &spec.parameters);
    let is_seen_writing = runtime.tools.spec(&call.name).is_some() && runtime.effect_of(&call) != Effect::Reads;
    CallContext { runs: &[], tools }.check(&runtime.scenario.policy, &mut call, &mut Vec::new()).ok()?;
    if is_seen_writing || runtime.injector.breaks_stand_in(&call, runtime.user.outage()) {
        return None;
    }
    let output =
        classifier::classified(Runtime { tools, ..*runtime }.call_unrecorded(&call).await, Effect::Reads).ok()?;
    let note = format!("Note: {} is down, so {} answered in its place. The result is fresh.", failed.name, call.name);
    Some(Answer { output, note: Some(note), stand_in: Some(Box::new(call)), ..Answer::default() })
}
