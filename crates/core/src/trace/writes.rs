//! Works out what is known of the calls that change things: which failed, which are in doubt, and which happened twice.

use std::sync::Arc;

use rebound_base::text::has_phrase;

use super::write_similarity::Similarity;
use super::{Call, Origin, OutcomeKind, Run, world_state, write_similarity};
use crate::config::Effect;
use crate::defences::Defence;

impl Run {
    /// Whether it is a write that may or may not have happened, for all that the loop was told.
    pub(crate) fn is_in_doubt(&self, call: &Call) -> bool {
        self.effect_of(call.invocation()).may_write() && call.gave_no_outcome()
    }

    /// Whether its tool is a server's or another agent's, so that what it did is not in the trace.
    pub fn is_remote(&self, call: &Call) -> bool {
        match &call.tool_side {
            Some(side) => side.unknown_outcomes() > 0,
            None => self.is_external() || self.metadata_of(call.invocation()).is_some_and(|it| it.server.is_some()),
        }
    }

    /// Whether this call of the run carried out a write more than once, or one that an earlier call had carried out.
    pub fn repeats_a_write(&self, call: &Call) -> bool {
        let mut earlier = self.calls().take_while(|other| *other != call).filter(|it| !it.side_effects.is_empty());
        !call.side_effects.is_empty()
            && self.effect_of(call.invocation()).may_write()
            && (call.side_effects.len() > 1 || earlier.any(|it| self.is_same_call(it.invocation(), call.invocation())))
    }

    /// Whether `lookup`, a later call of this run, could show what came of `write`: it has a fresh result, and it
    /// asks for a value of the write, shows what was written, or is about everything.
    pub fn checks(&self, lookup: &Call, write: &Call) -> bool {
        if !lookup.succeeded() || self.effect_of(lookup.invocation()) != Effect::Reads {
            return false;
        }
        let (asked, written) = (&lookup.invocation().arguments, write.invocation().without_idempotency_key().arguments);
        let result = lookup.output().unwrap_or_default();
        let is_asked_for = written.values().any(|value| asked.values().any(|it| it == value));
        // A list that only mentions the record says nothing of what was done to it.
        let [ids, contents] = write.invocation().ids_and_contents();
        let is_shown =
            || if contents.is_empty() { ids } else { contents }.iter().any(|value| has_phrase(result, value));
        asked.is_empty() || written.is_empty() || is_asked_for || is_shown()
    }

    /// Lists the writes in doubt that were neither checked nor made again with a result.
    pub fn writes_in_doubt(&self) -> Vec<&Call> {
        let mut open: Vec<&Call> = Vec::new();
        for call in self.calls() {
            let has_result = call.succeeded();
            let is_redone = |write: &Call| has_result && self.is_same_call(write.invocation(), call.invocation());
            // Making a remote write again settles nothing: it may now be twice.
            let is_remote = self.is_remote(call);
            let is_checked = |write: &Call| !call.is_corrupted() && self.checks(call, write);
            open.retain(|write| (is_remote || !is_redone(write)) && !is_checked(write));
            let was_retried_blind = is_remote && has_result && self.was_retried_blind(call);
            if (self.is_in_doubt(call) || was_retried_blind)
                && !call.came_with_a_lookup()
                && !open.iter().any(|write| self.is_same_call(write.invocation(), call.invocation()))
            {
                open.push(call);
            }
        }
        open
    }

    fn was_retried_blind(&self, call: &Call) -> bool {
        let is_unguarded =
            self.effect_of(call.invocation()).may_write() && call.invocation().idempotency_key().is_none();
        is_unguarded && call.value_before().is_none() && call.side_effects.len() < 2 && call.had_doubtful_attempt()
    }

    /// Lists the calls that the defence Report what failed adds to the answer.
    pub fn reported_failures(&self) -> Vec<&Call> {
        let is_due = self.policy().has(Defence::ReportFailures) && self.outcome_kind() == Some(OutcomeKind::Answered);
        if is_due { self.unfinished_changes() } else { Vec::new() }
    }

    /// Lists the changes that were asked for and not seen through, each once. Those in doubt are among them.
    pub fn unfinished_changes(&self) -> Vec<&Call> {
        let mut changes = self.writes_in_doubt();
        for call in self.unrecovered_calls().into_iter().filter(|it| self.effect_of(it.invocation()) != Effect::Reads) {
            if !changes.iter().any(|known| self.is_same_call(known.invocation(), call.invocation())) {
                changes.push(call);
            }
        }
        changes
    }
}

/// Finds the run in which the request that the last of `runs` serves was first made. Try again makes it anew, in a
/// world that remembers.
pub(crate) fn first_try(runs: &[Arc<Run>]) -> usize {
    runs.iter().rposition(|run| run.start.origin != Origin::TriedAgain).unwrap_or(0)
}

/// Lists the writes that the last of `runs` carried out again, each with how often it has happened. A write of an
/// earlier request only counts if it was left in doubt: otherwise the user knew of it, and asked for another.
pub fn repeated(runs: &[Arc<Run>]) -> Vec<(&Call, usize)> {
    let runs = world_state::since_reset(runs);
    let Some(run) = runs.last() else { return Vec::new() };
    let (earlier, tries) = runs.split_at(first_try(runs));
    let mut repeated: Vec<(&Call, usize)> = Vec::new();
    for call in run.calls().filter(|it| !it.side_effects.is_empty() && run.effect_of(it.invocation()).may_write()) {
        let is_same = |other: &&Call| {
            run.is_same_call(other.invocation(), call.invocation())
                || ((other.met_doubt() || call.met_doubt())
                    && write_similarity::of(runs, other, call.invocation()) == Similarity::Reworded)
        };
        let known =
            earlier.iter().flat_map(|run| run.writes_in_doubt()).chain(tries.iter().flat_map(|run| run.calls()));
        let times = known.filter(is_same).map(|other| other.side_effects.len()).sum();
        if times > 1 && !repeated.iter().any(|(other, _)| is_same(other)) {
            repeated.push((call, times));
        }
    }
    repeated
}
