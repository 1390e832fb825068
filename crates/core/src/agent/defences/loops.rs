//! Break loops: notices calls that bring nothing new, and ends the run with a request that offers no tools.

use std::collections::HashMap;

use super::digest;
use crate::scenario::{Defence, Effect};
use crate::trace::{Call, FailureKind, Invocation, Note, Run};

const STALE_ITERATIONS: usize = 2;

/// Whether the run already has a settled result with this fingerprint. A transient failure deserves another try.
pub fn is_repeat(run: &Run, fingerprint: &str) -> bool {
    run.calls().any(|earlier| earlier.result.is_some() && !may_pass(earlier) && earlier.fingerprint() == fingerprint)
}

fn may_pass(call: &Call) -> bool {
    call.output().is_none() && call.failure().is_some_and(FailureKind::is_transient)
}

/// Whether the next request should go without tools.
pub fn must_wrap_up(run: &Run) -> bool {
    let is_last = run.iterations.len() + 1 >= run.policy().limits.cap as usize && !run.iterations.is_empty();
    run.policy().has(Defence::BreakLoops) && (is_last || stale_iterations(run) >= STALE_ITERATIONS)
}

/// Counted over the whole run, so that A, B, A, B is caught as well as A, A, A.
fn stale_iterations(run: &Run) -> usize {
    let mut seen = HashMap::new();
    let mut is_new = |call: &Call| {
        let times = seen.entry((call.fingerprint().to_owned(), call.output().is_some())).or_insert(0);
        *times += 1;
        *times <= if may_pass(call) { 2 } else { 1 }
    };
    let with_calls = run.iterations.iter().filter(|iteration| !iteration.calls.is_empty());
    with_calls.filter(|iteration| iteration.calls.iter().filter(|call| is_new(call)).count() == 0).count()
}

pub fn wrap_up_note(run: &Run) -> Note {
    Note {
        defence: Defence::BreakLoops,
        text: format!("No more tools can be called. {}", digest::request_for_answer(run)),
    }
}

/// Whether the reply that is being run has already made this very change.
pub fn repeats_a_change(run: &Run, call: &Invocation) -> bool {
    let changes = run.traits_of(call).is_some_and(|traits| traits.effect != Effect::Reads);
    changes
        && run.iterations.last().is_some_and(|reply| {
            reply.calls.iter().any(|earlier| earlier.reached_tool() && earlier.invocation() == call)
        })
}
