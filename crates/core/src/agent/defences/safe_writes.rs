//! Safe writes: the loop never repeats a write that may have happened, and holds back a model that would.

use std::sync::Arc;

use serde_json::Value;

use crate::faults::Dice;
use crate::scenario::ToolSpec;
use crate::scenario::schema::{listed, properties};
use crate::tools::ToolError;
use crate::trace::{Call, FailureKind, Invocation, Run, Status, state, writes};

const MOST_LOOKUPS: usize = 3;

/// The same write from before, if no check stands between it and the reply that is being run.
fn unchecked_twin<'a>(runs: &'a [Arc<Run>], call: &Invocation) -> Option<&'a Call> {
    let runs = state::since_reset(runs);
    let first_try = writes::first_try(runs);
    let mut twin: Option<&Call> = None;
    for (position, run) in runs.iter().enumerate() {
        let (is_this_request, inherited) = (position >= first_try, twin);
        for (number, iteration) in run.iterations.iter().enumerate() {
            // The model has not yet seen the results of this reply, nor any of a run that it tries again.
            let is_seen = if position + 1 == runs.len() { number + 1 < run.iterations.len() } else { !is_this_request };
            for earlier in iteration.calls.iter().filter(|earlier| earlier.result.is_some()) {
                twin = twin.filter(|twin| !(is_seen && run.checks(earlier, twin)));
                if !earlier.invocation().is_same_as(call) {
                    continue;
                }
                let succeeded = matches!(earlier.status(), Some(Status::Ok | Status::Repaired));
                let was_held_from_the_user = earlier.failure() == Some(FailureKind::Repeated)
                    && twin.zip(inherited).is_some_and(|(twin, inherited)| std::ptr::eq(twin, inherited));
                if earlier.gave_no_outcome() || (succeeded && is_this_request) {
                    twin = Some(earlier);
                } else if !is_this_request && (succeeded || was_held_from_the_user) {
                    // The user has been told, and has asked once more.
                    twin = None;
                }
            }
        }
    }
    twin
}

/// Why a write must not run now.
pub fn hold(runs: &[Arc<Run>], call: &Invocation, _: &ToolSpec) -> Option<ToolError> {
    if !runs.last()?.effect_of(call).may_write() {
        return None;
    }
    let (run, twin) = (runs.last()?, unchecked_twin(runs, call)?);
    if !twin.gave_no_outcome() {
        return Some(ToolError::Repeated);
    }
    let has_same_key =
        call.idempotency_key().is_some() && call.idempotency_key() == twin.invocation().idempotency_key();
    (!has_same_key).then(|| ToolError::Unchecked { lookups: lookups(run, call) })
}

/// That of the same write if it is in doubt, else the model's own, else a new one.
pub fn idempotency_key(runs: &[Arc<Run>], call: &Invocation) -> Option<Value> {
    let run = runs.last()?;
    let mut twins =
        runs.iter().flat_map(|run| run.calls()).filter(|it| it.result.is_some() && it.invocation().is_same_as(call));
    let last = twins.rfind(|it| it.failure() != Some(FailureKind::Repeated));
    let in_doubt = last.filter(|twin| twin.gave_no_outcome()).and_then(|twin| twin.invocation().idempotency_key());
    let given = call.idempotency_key().filter(|key| key.as_str().is_some_and(|text| !text.trim().is_empty()));
    let new = || {
        let place = format!("{} {}", runs.len(), run.calls().filter(|it| it.result.is_some()).count());
        let half = |which| Dice(run.start.scenario.seed).number(&format!("key {which} {place} {}", call.signature()));
        format!("{:08x}{:08x}", half(1), half(2)).into()
    };
    Some(in_doubt.or(given).cloned().unwrap_or_else(new))
}

/// The tools that could show what came of a write: they only read, and need nothing that it was not given.
pub fn lookups(run: &Run, write: &Invocation) -> Vec<String> {
    let fits = |tool: &&ToolSpec| {
        let is_given = |name: &str| write.arguments.contains_key(name);
        let can_be_called = listed(&tool.parameters, "required").iter().filter_map(Value::as_str).all(is_given);
        let is_about_it = properties(&tool.parameters).next().is_none()
            || properties(&tool.parameters).any(|(name, _)| is_given(name));
        can_be_called && is_about_it
    };
    run.readers().filter(fits).take(MOST_LOOKUPS).map(|tool| tool.name.clone()).collect()
}

/// Whether the latest change to the state was made by this same call, which then gave no outcome.
pub fn repeats_the_last_change(runs: &[Arc<Run>], call: &Invocation) -> bool {
    let last = state::since_reset(runs).iter().flat_map(|run| run.calls()).rfind(|it| it.changed_state());
    last.is_some_and(|last| last.gave_no_outcome() && last.invocation().is_same_as(call))
}
