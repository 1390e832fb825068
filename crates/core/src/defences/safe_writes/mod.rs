//! Safe writes: a write happens at most once. One that may have happened goes again only under the same idempotency key,
//! after its tool's check has shown that it did not, or when a person allows it. A lookup by the model is not enough.

use std::sync::Arc;

use rebound_base::json::array_at;
use rebound_llm::Invocation;
use serde_json::Value;

use crate::config::{Effect, ToolSpec};
use crate::schema::keywords::properties;
use crate::tools::ToolError;
use crate::trace::write_similarity::Similarity;
use crate::trace::{Call, Run, world_state, write_similarity, writes};

const MAX_LOOKUPS: usize = 3;

/// An earlier write that a call may be repeating.
pub struct EarlierWrite<'a> {
    /// The write itself.
    pub call: &'a Call,
    /// Whether the user has sent another message since, and so has had the chance to learn of it.
    pub is_from_earlier_request: bool,
}

/// The earlier writes that stand in the way of `call`: those in doubt, and those that were done for this same request.
pub fn earlier_writes<'a>(runs: &'a [Arc<Run>], call: &Invocation) -> Vec<EarlierWrite<'a>> {
    let since_reset = world_state::since_reset(runs);
    let first_try = writes::first_try(since_reset);
    let this_reply = runs.last().and_then(|run| run.iterations.last()).map_or(&[][..], |last| &last.calls);
    let mut earlier_writes: Vec<EarlierWrite> = Vec::new();
    for (position, run) in since_reset.iter().enumerate() {
        for earlier in run.calls().filter(|it| it.result.is_some() && it.invocation().name == call.name) {
            let earlier_write = EarlierWrite { call: earlier, is_from_earlier_request: position < first_try };
            // A write that its check has ruled out may still land late, so it is checked once more before a new try.
            if earlier.gave_no_outcome() || (earlier.is_ruled_out() && earlier.was_tried() && !earlier.succeeded()) {
                // Calls of one reply were all written before any failed, so none is a second try at another.
                let is_planned = this_reply.iter().any(|it| std::ptr::eq(it, earlier));
                let furthest = if is_planned { Similarity::Reworded } else { Similarity::Unclear };
                earlier_writes.extend((write_similarity::of(runs, earlier, call) <= furthest).then_some(earlier_write));
            } else if earlier.succeeded() {
                // It was made again and has worked, so the doubt is over.
                let furthest = if earlier.was_allowed_again() { Similarity::Unclear } else { Similarity::Reworded };
                let is_redone = |open: &EarlierWrite| {
                    !open.call.succeeded() && write_similarity::of(runs, open.call, earlier.invocation()) <= furthest
                };
                let met_doubt = earlier.met_doubt() || earlier_writes.iter().any(is_redone);
                earlier_writes.retain(|open| !is_redone(open));
                let is_repeat = run.is_same_call(earlier.invocation(), call)
                    || (met_doubt && write_similarity::of(runs, earlier, call) <= Similarity::Reworded);
                // Code that changed no state did nothing, whatever its name suggests.
                let did_nothing = earlier.side_effects.is_empty()
                    && run.acts_only_on_state(call)
                    && run.effect_of(call) == Effect::Unknown;
                earlier_writes.extend(
                    (is_repeat && !earlier_write.is_from_earlier_request && !did_nothing).then_some(earlier_write),
                );
            }
        }
    }
    earlier_writes
}

/// Why a write must not run now.
pub fn hold(runs: &[Arc<Run>], call: &Invocation, tool: &ToolSpec) -> Option<ToolError> {
    let run = runs.last().filter(|run| run.effect_of(call).may_write())?;
    let earlier_writes = earlier_writes(runs, call);
    if earlier_writes.iter().any(|earlier_write| earlier_write.call.succeeded()) {
        return Some(ToolError::Repeated);
    }
    let has_same_key = |earlier_write: &EarlierWrite| {
        is_keyed(tool, call) && call.idempotency_key() == earlier_write.call.invocation().idempotency_key()
    };
    (!earlier_writes.iter().all(has_same_key)).then(|| ToolError::Unchecked { lookups: lookups(run, call) })
}

/// Whether the call has an idempotency key that its tool asks for. A tool ignores one that the model made up for it.
pub fn is_keyed(tool: &ToolSpec, call: &Invocation) -> bool {
    tool.idempotency_key().is_some() && call.idempotency_key().is_some()
}

/// The idempotency key for a write: that of the same write if it is in doubt, else the model's own, else a new one. A call
/// with other words never inherits a key, since the tool would drop what may be a second message.
pub fn idempotency_key(runs: &[Arc<Run>], call: &Invocation) -> Option<Value> {
    let mut earlier_writes = earlier_writes(runs, call).into_iter().map(|earlier_write| earlier_write.call);
    let in_doubt =
        earlier_writes.rfind(|earlier_write| !earlier_write.succeeded() && earlier_write.invocation().is_same_as(call));
    let given = call.idempotency_key().filter(|key| key.as_str().is_some_and(|text| !text.trim().is_empty()));
    in_doubt.and_then(|earlier_write| earlier_write.invocation().idempotency_key()).or(given).cloned().or_else(new_key)
}

/// A key is random, and not made from the seed, because a real server remembers it across trials, arms and batches.
fn new_key() -> Option<Value> {
    Some(format!("{:016x}{:016x}", getrandom::u64().ok()?, getrandom::u64().ok()?).into())
}

/// The tools that could show what came of a write: they only read, and need nothing that it was not given.
pub fn lookups(run: &Run, write: &Invocation) -> Vec<String> {
    let fits = |tool: &&ToolSpec| {
        let is_given = |name: &str| write.arguments.contains_key(name);
        let can_be_called = array_at(&tool.parameters, "required").iter().filter_map(Value::as_str).all(is_given);
        let is_about_it = properties(&tool.parameters).next().is_none()
            || properties(&tool.parameters).any(|(name, _)| is_given(name));
        can_be_called && is_about_it
    };
    run.read_only_tools().filter(fits).take(MAX_LOOKUPS).map(|tool| tool.name.clone()).collect()
}

/// Whether the latest change to the state was made by this same call, which then gave no outcome.
pub fn repeats_the_last_change(runs: &[Arc<Run>], call: &Invocation) -> bool {
    let last = world_state::since_reset(runs).iter().flat_map(|run| run.calls()).rfind(|it| it.changed_state());
    last.is_some_and(|last| last.gave_no_outcome() && last.invocation().is_same_as(call))
}
