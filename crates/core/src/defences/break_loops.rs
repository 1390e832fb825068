//! Break loops: notices calls that bring nothing new, and ends the run with a request that offers no tools.

use std::collections::{HashMap, HashSet};

use rebound_llm::Invocation;

use super::digest;
use crate::config::{Defence, Effect};
use crate::trace::{Call, FailureKind, Note, Run};

const STALE_ITERATIONS: usize = 2;
/// A model that makes up new arguments never repeats itself, and gets nowhere either.
const FRUITLESS_ITERATIONS: usize = 4;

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
    let is_stuck = stale_iterations(run) >= STALE_ITERATIONS || fruitless_iterations(run) >= FRUITLESS_ITERATIONS;
    run.policy().has(Defence::BreakLoops) && (is_last || is_stuck)
}

/// Those with a call that was refused or guessed, and no new result.
fn fruitless_iterations(run: &Run) -> usize {
    let mut results = HashSet::new();
    let is_fruitless = |calls: &&Vec<Call>| {
        let new = calls.iter().filter(|call| call.output().is_some() && results.insert(call.fingerprint().to_owned()));
        new.count() == 0
            && calls.iter().any(|call| call.was_refused() || call.failure() == Some(FailureKind::Unsourced))
    };
    run.iterations.iter().map(|iteration| &iteration.calls).filter(is_fruitless).count()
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
    let changes = run.effect_of(call) != Effect::Reads;
    changes
        && run.iterations.last().is_some_and(|reply| {
            reply.calls.iter().any(|earlier| earlier.reached_tool() && earlier.invocation() == call)
        })
}
