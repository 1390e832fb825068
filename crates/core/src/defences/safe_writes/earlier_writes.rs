//! Finds the earlier writes that a call may be repeating.

use std::sync::Arc;

use rebound_llm::Invocation;

use crate::config::Effect;
use crate::trace::write_similarity::Similarity;
use crate::trace::{Call, Run, world_state, write_similarity, writes};

/// An earlier write that a call may be repeating.
pub struct EarlierWrite<'a> {
    /// The write itself.
    pub call: &'a Call,
    /// Whether the user has sent another message since, and so has had the chance to learn of it.
    pub is_from_earlier_request: bool,
}

/// Lists the earlier writes that stand in the way of `call`: those in doubt, and those that were done for this same request.
pub fn earlier_writes<'a>(runs: &'a [Arc<Run>], call: &Invocation) -> Vec<EarlierWrite<'a>> {
    let since_reset = world_state::since_reset(runs);
    let first_try = writes::first_try(since_reset);
    let this_reply = runs.last().and_then(|run| run.iterations.last()).map_or(&[][..], |last| &last.calls);
    let mut earlier_writes: Vec<EarlierWrite> = Vec::new();
    for (position, run) in since_reset.iter().enumerate() {
        let is_of_its_tool = |it: &Call| write_similarity::is_same_tool(runs, &it.invocation().name, &call.name);
        for earlier in run.calls().filter(|it| it.result.is_some() && is_of_its_tool(it)) {
            let write = EarlierWrite { call: earlier, is_from_earlier_request: position < first_try };
            // A write that its check has ruled out may still land late, so it is checked once more before a new try.
            if earlier.gave_no_outcome() || (earlier.is_ruled_out() && earlier.was_tried() && !earlier.succeeded()) {
                // Calls of one reply were all written before any failed, so none is a second try at another.
                let is_planned = this_reply.iter().any(|it| std::ptr::eq(it, earlier));
                let furthest = if is_planned { Similarity::Reworded } else { Similarity::Unclear };
                earlier_writes.extend((write_similarity::of(runs, earlier, call) <= furthest).then_some(write));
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
                let stands_in_the_way = is_repeat && !write.is_from_earlier_request && !did_nothing;
                earlier_writes.extend(stands_in_the_way.then_some(write));
            }
        }
    }
    earlier_writes
}
