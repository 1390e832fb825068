//! Makes one more request when a reply stops short, whose reply may only be the next call or "none".

mod alternative_tool;
mod candidates;
mod question;
mod refusals;
mod reply_schema;
mod triggers;

use std::sync::Arc;

use candidates::Candidates;
use rebound_base::text::clip;
use reply_schema::NONE;

use super::{About, Concern, ForcedCall, Hooks};
use crate::agent::CallPlanner;
use crate::trace::{RejectionReason, Run};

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
        request(run, &run.read_only_tools().filter(|tool| text.contains(&tool.name)).collect::<Vec<_>>().into(), "")
    }

    fn force_call(&self, runs: &[Arc<Run>], _planner: Option<&dyn CallPlanner>, draft: &str) -> Option<ForcedCall> {
        let run = runs.last().filter(|run| may_ask(run, draft))?;
        let candidates = triggers::candidates(runs, run.read_only_tools().collect(), draft);
        let hint = candidates.subject.as_ref().map(|subject| format!(" No result is about {subject} yet."));
        request(run, &candidates, &hint.unwrap_or_default())
    }
}

/// Whether a call may be asked for after this draft at all.
pub(super) fn may_ask(run: &Run, draft: &str) -> bool {
    // Code in a reply that no call came before is an explanation, unless it is about one of the tools.
    let explains = draft.contains('`') && !triggers::names_a_tool(run, draft) && run.calls().next().is_none();
    !(explains || has_asked_enough(run) || refusals::declines_a_change(run, draft))
}

fn has_asked_enough(run: &Run) -> bool {
    let earlier: Vec<_> = run.iterations.iter().filter_map(|iteration| iteration.forced_call.as_ref()).collect();
    earlier.len() >= MAX_IN_A_RUN || earlier.iter().any(|forced_call| forced_call.call.is_none())
}

/// Words the request for a call to one of these tools, unless there are none.
pub(super) fn request(run: &Run, candidates: &Candidates<'_>, hint: &str) -> Option<ForcedCall> {
    let options: String =
        candidates.tools.iter().map(|tool| format!("- {}: {}\n", tool.name, clip(&tool.description, 200))).collect();
    let text = format!(
        "Which call comes next? Reply in JSON with its \"name\" and its \"parameters\".\n{options}- {NONE}: No call can help.\n\
         The question was: {}{hint}",
        clip(run.question(), 400),
    );
    let format = reply_schema::of_reply(run, candidates);
    let tools: Vec<String> = candidates.tools.iter().map(|tool| tool.name.clone()).collect();
    (!tools.is_empty()).then_some(ForcedCall { text, tools, format })
}
