//! Counts the failures in a run, and the remedies for them.

use crate::defences::Defence;
use crate::trace::{CallState, FailureKind, Run};

/// Counts what went wrong on the way, and what was done about it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RecoverySummary {
    /// How many requests, replies and attempts at calls went wrong.
    pub failures: usize,
    /// How often a request or a call was tried again.
    pub retries: usize,
    /// How many calls worked after a repair.
    pub repairs: usize,
    /// How many replies were sent back, or followed by a forced call.
    pub corrections: usize,
    /// How many calls were kept from repeating a change.
    pub held_back: usize,
    /// How many writes gave no reply, and were then settled by a lookup.
    pub checked: usize,
    /// How many results came from a cache.
    pub cached: usize,
    /// How many results came from a stand-in.
    pub switched: usize,
    /// How many results the user gave.
    pub supplied: usize,
}

impl RecoverySummary {
    pub(super) fn of(run: &Run) -> Self {
        let mut recovery = Self::default();
        for iteration in &run.iterations {
            let corrections = usize::from(iteration.rejection.is_some() || iteration.has_calls_of_a_defence());
            // A garbled call is counted below, where it fails or is repaired.
            let was_struck = iteration.injected.iter().any(|fault| !fault.garbles_a_call());
            let was_unnoticed = was_struck && iteration.corrected_by().is_none_or(|_| iteration.calls.is_empty());
            recovery.failures += iteration.failed_requests.len().max(corrections).max(was_unnoticed.into());
            recovery.retries += iteration.retries();
            match iteration.salvaged_by {
                Some(_) => recovery.repairs += iteration.calls.len(),
                None => recovery.corrections += corrections,
            }
        }
        let open = run.unfinished_changes();
        for call in run.calls() {
            let state = call.state();
            let is_repeat = call.was_handled_by(Defence::BreakLoops);
            let went_wrong = state != CallState::Ok || call.is_corrupted() || is_repeat;
            let is_checked = run.is_in_doubt(call) && !call.side_effects.is_empty() && !open.contains(&call);
            recovery.failures += call.failed_attempts.len().max(went_wrong.into());
            recovery.retries += call.retries();
            recovery.repairs += usize::from(state == CallState::Repaired);
            recovery.held_back += usize::from(call.failure() == Some(FailureKind::Repeated));
            recovery.checked +=
                usize::from(call.is_confirmed() || (is_checked && run.calls().any(|lookup| run.checks(lookup, call))));
            recovery.cached += usize::from(state == CallState::Cached);
            recovery.switched += usize::from(state == CallState::Switched);
            recovery.supplied += usize::from(state == CallState::Supplied);
        }
        recovery
    }
}
