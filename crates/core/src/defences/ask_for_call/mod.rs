//! Makes one more request when a reply stops short, whose reply may only be the next call or "none".

mod leads;
mod refusals;
mod reply_schema;
mod signs;
mod subjects;

use std::sync::Arc;

use leads::Lead;
use rebound_base::text::clip;
use rebound_llm::Invocation;
use reply_schema::NONE;

use super::{About, Concern, ForcedCall, Hooks};
use crate::checks::{promises, reply_defects};
use crate::config::{Effect, ToolSpec};
use crate::pipeline::CallContext;
use crate::tools::ToolError;
use crate::trace::{Iteration, RejectionReason, Run};

const MAX_IN_A_RUN: usize = 4;

const EXPLANATION: &str = "When a reply refuses or stops halfway, the model is asked for its next call, or none.";

/// The hooks of Ask for the call.
pub struct AskForCall;

impl Hooks for AskForCall {
    fn about(&self) -> About {
        About { works_in_proxy: true, ..About::new(Concern::Stuck, "Ask for the call", EXPLANATION) }
    }

    /// A call that is written as text again after a correction is asked for as JSON. The server may be unable to read
    /// this model's calls at all.
    fn force_call_instead(&self, run: &Run, rejection: &RejectionReason, text: &str) -> Option<ForcedCall> {
        let has_leaked = run.iterations.iter().any(|it| it.rejection == Some(RejectionReason::LeakedCall));
        if *rejection != RejectionReason::LeakedCall || !has_leaked || has_asked_enough(run) {
            return None;
        }
        request(
            run,
            &run.read_only_tools().filter(|tool| text.contains(&tool.name)).map(Lead::free).collect::<Vec<_>>(),
        )
    }

    fn force_call(&self, runs: &[Arc<Run>], draft: &str) -> Option<ForcedCall> {
        let run = runs.last().filter(|run| may_ask(run, draft))?;
        request(run, &signs::leads_after(runs, draft))
    }

    /// The reply that a forced call took the place of is not in the history. It may have declined a change, in words that
    /// Rebound cannot read, and a model that no longer sees its own refusal might go ahead.
    fn hold(&self, context: &CallContext<'_>, call: &Invocation, _tool: &ToolSpec) -> Option<ToolError> {
        let run = context.runs.last().filter(|run| run.effect_of(call) != Effect::Reads)?;
        let was_overruled = |iteration: &Arc<Iteration>| {
            let had_ended = |reply| reply_defects::find(run, reply).is_none() && !promises::stalls(&reply.text());
            iteration.forced_call.as_ref().is_some_and(|it| it.call.is_some())
                && iteration.reply.as_ref().is_some_and(had_ended)
        };
        run.iterations.iter().any(was_overruled).then_some(ToolError::AfterForcedCall)
    }

    /// A model that was led on to a call tends to answer about that call, and not about what was asked.
    fn note_request(&self, run: &Run) -> Option<String> {
        run.iterations.last()?.forced_call.as_ref()?.call.as_ref()?;
        Some(format!("The question was: {}", clip(run.question(), 400)))
    }
}

/// Whether a call may be asked for after this draft at all.
fn may_ask(run: &Run, draft: &str) -> bool {
    // Code in a reply that no call came before is an explanation, unless it is about one of the tools.
    let names_a_tool = run.current_tools().iter().any(|tool| draft.contains(&tool.name));
    let explains = draft.contains('`') && !names_a_tool && run.calls().next().is_none();
    !(explains || has_asked_enough(run) || refusals::declines_a_change(run, draft))
}

fn has_asked_enough(run: &Run) -> bool {
    let earlier: Vec<_> = run.iterations.iter().filter_map(|iteration| iteration.forced_call.as_ref()).collect();
    earlier.len() >= MAX_IN_A_RUN || earlier.iter().any(|forced_call| forced_call.call.is_none())
}

/// Words the request for a call that follows one of these leads, unless there are none.
fn request(run: &Run, leads: &[Lead<'_>]) -> Option<ForcedCall> {
    let options: String =
        leads.iter().map(|it| format!("- {}: {}\n", it.tool.name, clip(&it.tool.description, 200))).collect();
    let text = format!(
        "Which call comes next? Reply in JSON with its \"name\" and its \"parameters\".\n{options}- {NONE}: No call can help.\n\
         The question was: {}",
        clip(run.question(), 400),
    );
    let tools: Vec<String> = leads.iter().map(|lead| lead.tool.name.clone()).collect();
    (!tools.is_empty()).then(|| ForcedCall { text, tools, format: reply_schema::of_reply(leads) })
}
