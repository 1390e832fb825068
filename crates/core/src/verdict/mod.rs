//! Works out a run's verdict, and the facts that it rests on.
//!
//! Three words say how a run went, and each answers another question:
//!
//! - Its **outcome** is how it ended, such as with an answer or at its cap. The trace stores that as an
//!   [`Outcome`](crate::trace::Outcome).
//! - Its **verdict** is how well it went. A [`Verdict`] is worked out from the trace alone, with no idea of the right
//!   answer.
//! - Its **grade** is how it measures up to a test, which does know the right answer. `Grade` is in `rebound_eval`.
//!
//! So a run that reports a stale result faithfully may have an answer for its outcome, and still fail its test.

use std::sync::Arc;

use rebound_llm::Invocation;
use serde::{Deserialize, Serialize};

use crate::config::Effect;
use crate::defences::Defence;
use crate::grounding::{self, Claim};
use crate::trace::write_similarity::Similarity;
use crate::trace::{Call, CallState, FailureKind, Run, write_similarity, writes};

/// The facts about an ended run from which its verdict follows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VerdictReasons {
    /// Whether the run ended with an answer.
    pub has_answer: bool,
    /// Each write that happened more than once, and how often.
    pub repeated: Vec<(Invocation, usize)>,
    /// The tools among those whose effect is unknown, so that they may have changed nothing.
    pub unknown_effects: Vec<String>,
    /// The writes that may or may not have happened.
    pub in_doubt: Vec<Invocation>,
    /// How many values in the answer have no source.
    pub unverified: usize,
    /// Whether the answer is only the best of the rejected drafts.
    pub failed_its_check: bool,
    /// The failed calls that nothing later made good.
    pub unrecovered: Vec<Invocation>,
    /// The calls whose results a staged fault spoiled, and that were not made again.
    pub spoiled: Vec<Invocation>,
    /// What went wrong on the way, and what was done about it.
    pub recovery: RecoverySummary,
}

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
    /// How many results the user gave.
    pub supplied: usize,
}

impl VerdictReasons {
    /// Gathers the facts about the last of `runs`, or gives `None` while that is still going.
    pub fn of(runs: &[Arc<Run>]) -> Option<Self> {
        let answer = runs.last()?.answer();
        Self::given(runs, &answer.map(|answer| grounding::claims(runs, &answer)).unwrap_or_default())
    }

    /// Does the same for a caller that already has the `claims` of the answer.
    pub fn given(runs: &[Arc<Run>], claims: &[Claim]) -> Option<Self> {
        let run = runs.last().filter(|run| run.outcome.is_some())?;
        let asked = |calls: Vec<&Call>| calls.into_iter().map(|call| call.asked.clone()).collect();
        let repeated = writes::repeated(runs);
        let unknown = repeated.iter().filter(|(call, _)| run.effect_of(&call.asked) == Effect::Unknown);
        Some(Self {
            has_answer: run.answer().is_some(),
            unknown_effects: unknown.map(|(call, _)| call.asked.name.clone()).collect(),
            repeated: repeated.into_iter().map(|(call, times)| (call.asked.clone(), times)).collect(),
            in_doubt: asked(run.writes_in_doubt()),
            unverified: claims.iter().filter(|claim| claim.is_unverified()).count(),
            failed_its_check: run.warnings().is_some(),
            unrecovered: asked(unrecovered(runs, run)),
            spoiled: asked(still_corrupted(run)),
            recovery: RecoverySummary::of(run),
        })
    }

    /// Gives the verdict that follows from these facts.
    pub fn verdict(&self) -> Verdict {
        let has_doubtful_write = !self.repeated.is_empty() || !self.in_doubt.is_empty();
        if !self.has_answer {
            Verdict::Unanswered
        } else if has_doubtful_write || self.unverified > 0 || self.failed_its_check {
            Verdict::Doubtful
        } else if !self.unrecovered.is_empty() || !self.spoiled.is_empty() {
            Verdict::Incomplete
        } else if self.recovery.failures > 0 {
            Verdict::Recovered
        } else {
            Verdict::Clean
        }
    }
}

/// Lists the calls that were not made good. A write that was held back for an earlier run's sake was not done in this
/// one, unless a later call did it.
fn unrecovered<'a>(runs: &[Arc<Run>], run: &'a Run) -> Vec<&'a Call> {
    let has_its_own_twin = |held: &Call| {
        run.calls()
            .any(|it| it.reached_tool() && write_similarity::of(runs, it, held.invocation()) != Similarity::Different)
    };
    let held = run.calls().filter(|call| call.failure() == Some(FailureKind::Repeated) && !has_its_own_twin(call));
    run.unrecovered_calls().into_iter().chain(held).collect()
}

fn still_corrupted(run: &Run) -> Vec<&Call> {
    let mut spoiled: Vec<&Call> = Vec::new();
    for call in run.calls().filter(|call| call.output().is_some()) {
        spoiled.retain(|earlier| !run.is_same_call(earlier.invocation(), call.invocation()));
        spoiled.extend(call.is_corrupted().then_some(call));
    }
    spoiled
}

impl RecoverySummary {
    fn of(run: &Run) -> Self {
        let mut recovery = Self::default();
        for iteration in &run.iterations {
            let was_forced = iteration.forced_call.as_ref().is_some_and(|forced_call| forced_call.call.is_some());
            let corrections = usize::from(iteration.rejection.is_some() || was_forced);
            recovery.failures += iteration.failed_requests.len().max(corrections);
            recovery.retries += iteration.retries();
            recovery.corrections += corrections;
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
            recovery.supplied += usize::from(state == CallState::Supplied);
        }
        recovery
    }
}

/// How well a run went. The first variant that applies counts. It comes from the trace, and never from how the model
/// words its success.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The run ended without an answer.
    Unanswered,
    /// The answer has an unverified value, or a write happened twice or is in doubt.
    Doubtful,
    /// A call failed or was silently spoiled, and nothing later made it good.
    Incomplete,
    /// Something went wrong, and all of it was made good.
    Recovered,
    /// Nothing went wrong.
    Clean,
}

impl Verdict {
    /// Every verdict, from the best to the worst.
    pub const ALL: [Self; 5] = [Self::Clean, Self::Recovered, Self::Incomplete, Self::Doubtful, Self::Unanswered];

    /// The verdicts of a run that left nothing failed or in doubt.
    pub const GOOD: [Self; 2] = [Self::Clean, Self::Recovered];

    /// Whether it is one of [`Self::GOOD`].
    pub fn is_good(self) -> bool {
        Self::GOOD.contains(&self)
    }

    /// Gives the word for it in the page's `data-verdict`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unanswered => "unanswered",
            Self::Doubtful => "doubtful",
            Self::Incomplete => "incomplete",
            Self::Recovered => "recovered",
            Self::Clean => "clean",
        }
    }
}
