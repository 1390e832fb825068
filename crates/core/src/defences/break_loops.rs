//! Notices calls that bring nothing new, and ends the run with a request that offers no tools.

use std::collections::{HashMap, HashSet};

use rebound_llm::Invocation;

use super::{About, Concern, Hooks, Moment, Plan, check_replies, digest};
use crate::config::{Effect, ToolSpec};
use crate::pipeline::CallContext;
use crate::tools::{ToolError, messages};
use crate::trace::{Call, CallResult, FailureKind, RejectionReason, Run};

const STALE_ITERATIONS: usize = 2;
/// A model that makes up new arguments never repeats itself, and gets nowhere either.
const FRUITLESS_ITERATIONS: usize = 4;

const EXPLANATION: &str = "When calls only repeat, the model must answer from what it has.";

/// The hooks of Break loops.
pub struct BreakLoops;

impl Hooks for BreakLoops {
    fn about(&self) -> About {
        About::new(Concern::Stuck, "Break loops", EXPLANATION)
    }

    /// Holds back a change that the reply which is being run has already made.
    fn hold(&self, context: &CallContext<'_>, call: &Invocation, _tool: &ToolSpec) -> Option<ToolError> {
        let run = context.runs.last().filter(|run| run.effect_of(call) != Effect::Reads)?;
        let mut earlier = run.iterations.last()?.calls.iter();
        earlier.any(|it| it.reached_tool() && it.invocation() == call).then_some(ToolError::Repeated)
    }

    fn note_result(&self, run: &Run, result: &CallResult) -> Option<String> {
        (times_settled(run, &result.fingerprint) > 0).then(|| messages::REPEATED.into())
    }

    fn plan(&self, run: &Run, _rejection: Option<&RejectionReason>) -> Option<Plan> {
        let is_last = run.iterations.len() + 1 >= run.iteration_cap() && !run.iterations.is_empty();
        let is_stuck = stale_iterations(run) >= STALE_ITERATIONS || fruitless_iterations(run) >= FRUITLESS_ITERATIONS;
        (is_last || is_stuck)
            .then(|| Plan::WrapUp(format!("No more tools can be called. {}", digest::request_for_answer(run))))
    }

    fn correct(&self, run: &Run, rejection: &RejectionReason) -> Option<String> {
        check_replies::CheckReplies.correct(run, rejection)
    }

    fn review(&self, run: &Run, moment: &Moment<'_>) -> Option<String> {
        let Moment::Finished(call) = moment else { return None };
        let is_repeat =
            !call.fingerprint().is_empty() && times_settled(run, call.fingerprint()) > usize::from(!may_pass(call));
        is_repeat.then(|| format!("would have told the model that {} only repeats an earlier call", call.signature()))
    }
}

/// Counts the run's settled results with this fingerprint. A transient failure is not settled: it deserves another try.
fn times_settled(run: &Run, fingerprint: &str) -> usize {
    run.calls().filter(|call| call.result.is_some() && !may_pass(call) && call.fingerprint() == fingerprint).count()
}

fn may_pass(call: &Call) -> bool {
    call.output().is_none() && call.failure().is_some_and(FailureKind::is_transient)
}

/// Counts the iterations with a call that was refused or guessed, and no new result.
fn fruitless_iterations(run: &Run) -> usize {
    let mut results = HashSet::new();
    let is_fruitless = |calls: &&Vec<Call>| {
        let new = calls.iter().filter(|call| call.output().is_some() && results.insert(call.fingerprint().to_owned()));
        new.count() == 0
            && calls.iter().any(|call| call.was_refused() || call.failure() == Some(FailureKind::Unsourced))
    };
    run.iterations.iter().map(|iteration| &iteration.calls).filter(is_fruitless).count()
}

/// Counts the iterations that only repeat. It looks at the whole run, so that A, B, A, B is caught as well as A, A, A.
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
