//! Ask for the call, and Read the question: one request whose reply may only be a next call, or "none".

mod alternative_tool;
mod candidates;
mod question;
mod refusals;
mod reply_schema;
mod triggers;

use std::sync::Arc;

use rebound_base::json::is_too_deep;
use rebound_base::text::clip;
use rebound_llm::{Invocation, Reply};
use serde_json::Value;

use crate::agent::CallPlanner;
use crate::config::{Defence, ToolSpec};
use crate::trace::{ForcedCallRequest, Note, RejectionReason, Run};

const NONE: &str = "none";
const MAX_IN_A_RUN: usize = 4;

/// For `draft`, a reply with no calls in the last of `runs`.
pub fn forced_request(runs: &[Arc<Run>], reader: &dyn CallPlanner, draft: &str) -> Option<ForcedCallRequest> {
    let run = runs.last()?;
    // Code in a reply that no call came before is an explanation, unless it is about one of the tools.
    let explains = draft.contains('`') && !triggers::names_a_tool(run, draft) && run.calls().next().is_none();
    if explains || has_asked_enough(run) || refusals::declines_a_change(run, draft) {
        return None;
    }
    let read_only_tools: Vec<&ToolSpec> = run.read_only_tools().collect();
    let missing = if run.policy().has(Defence::ReadQuestion) { reader.missing_calls(runs) } else { Vec::new() };
    let (defence, offer, hint) = if let Some(first) = missing.first() {
        let tools: Vec<_> = read_only_tools.into_iter().filter(|tool| tool.name == first.name).collect();
        (
            Defence::ReadQuestion,
            tools.into(),
            format!(" It seems to need {} for {}.", first.name, run.subject_of(first)),
        )
    } else if run.policy().has(Defence::AskForCall) {
        let offer = triggers::offer(runs, read_only_tools, draft);
        let hint = offer.subject.as_ref().map(|subject| format!(" No result is about {subject} yet."));
        (Defence::AskForCall, offer, hint.unwrap_or_default())
    } else {
        return None;
    };
    worded(run, defence, &offer, &hint)
}

/// For a call that is written as text again after a correction. The server may be unable to read this model's calls at all.
pub fn after_leaks(run: &Run, written: &str) -> Option<ForcedCallRequest> {
    let has_leaked = run.iterations.iter().any(|iteration| iteration.rejection == Some(RejectionReason::LeakedCall));
    if !has_leaked || !run.policy().has(Defence::AskForCall) || has_asked_enough(run) {
        return None;
    }
    let named = run.read_only_tools().filter(|tool| written.contains(&tool.name));
    worded(run, Defence::AskForCall, &named.collect::<Vec<_>>().into(), "")
}

fn has_asked_enough(run: &Run) -> bool {
    let earlier: Vec<_> = run.iterations.iter().filter_map(|iteration| iteration.forced_call.as_ref()).collect();
    earlier.len() >= MAX_IN_A_RUN || earlier.iter().any(|forced_call| forced_call.call.is_none())
}

fn worded(run: &Run, defence: Defence, offer: &triggers::Candidates, hint: &str) -> Option<ForcedCallRequest> {
    let options: String =
        offer.tools.iter().map(|tool| format!("- {}: {}\n", tool.name, clip(&tool.description, 200))).collect();
    let text = format!(
        "Which call comes next? Reply in JSON with its \"name\" and its \"parameters\".\n{options}- {NONE}: No call can help.\n\
         The question was: {}{hint}",
        clip(run.question(), 400),
    );
    let format = reply_schema::of_reply(run, offer);
    let tools: Vec<String> = offer.tools.iter().map(|tool| tool.name.clone()).collect();
    (!tools.is_empty()).then_some(ForcedCallRequest { note: Note { defence, text }, tools, format })
}

/// The call in a reply to an invitation. "None", anything unreadable and a call that was already made are all `None`.
pub fn read(run: &Run, forced_request: &ForcedCallRequest, reply: &Reply) -> Option<Invocation> {
    let written = || {
        let json: Value = serde_json::from_str(&reply.text()).ok().filter(|json| !is_too_deep(json, 40))?;
        let arguments = json.get("parameters").or_else(|| json.get("arguments")).cloned().unwrap_or_default();
        Some(Invocation::new(json.get("name")?.as_str()?, arguments))
    };
    // A server may have read the JSON as a call itself.
    let call = reply.calls.first().map(|call| call.function.clone()).or_else(written)?;
    let is_new = !run.calls().any(|earlier| earlier.asked == call);
    (forced_request.tools.contains(&call.name) && is_new && !reply.is_cut()).then_some(call)
}
