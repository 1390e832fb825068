//! A run's verdict, and the facts that it rests on.

use std::sync::Arc;

use rebound_llm::Invocation;
use serde::{Deserialize, Serialize};

use crate::config::Effect;
use crate::defences::Defence;
use crate::grounding::{self, Claim};
use crate::trace::write_similarity::Similarity;
use crate::trace::{Call, CallState, FailureKind, Run, write_similarity, writes};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VerdictReasons {
    pub has_answer: bool,
    /// Each write that happened more than once, and how often.
    pub repeated: Vec<(Invocation, usize)>,
    /// The tools among those whose effect is unknown, so that they may have changed nothing.
    pub unknown_effects: Vec<String>,
    pub in_doubt: Vec<Invocation>,
    pub unverified: usize,
    /// The answer is only the best of the rejected drafts.
    pub failed_its_check: bool,
    pub unrecovered: Vec<Invocation>,
    /// Calls whose results a staged fault spoiled, and that were not made again.
    pub spoiled: Vec<Invocation>,
    pub recovery: RecoverySummary,
}

/// What went wrong on the way, and what was done about it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RecoverySummary {
    pub failures: usize,
    pub retries: usize,
    pub repairs: usize,
    /// Replies that were sent back, or followed by an invited call.
    pub corrections: usize,
    pub held_back: usize,
    /// Writes with no reply that a lookup then settled.
    pub checked: usize,
    pub cached: usize,
    pub supplied: usize,
}

impl VerdictReasons {
    /// Of the last of `runs`. `None` while that is still going.
    pub fn of(runs: &[Arc<Run>]) -> Option<Self> {
        let answer = runs.last()?.answer();
        Self::given(runs, &answer.map(|answer| grounding::claims(runs, &answer)).unwrap_or_default())
    }

    /// For whoever already has the `claims` of the answer.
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

/// A write that was held back for an earlier run's sake was not done in this one, unless a later call did it.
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

/// How a run went: the first that applies. It comes from the trace, and never from the model's wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Unanswered,
    /// The answer has an unverified value, or a write happened twice or is in doubt.
    Doubtful,
    /// A call failed, and nothing later made it good.
    Incomplete,
    Recovered,
    Clean,
}

impl Verdict {
    pub const ALL: [Self; 5] = [Self::Clean, Self::Recovered, Self::Incomplete, Self::Doubtful, Self::Unanswered];

    pub const GOOD: [Self; 2] = [Self::Clean, Self::Recovered];

    pub fn is_good(self) -> bool {
        Self::GOOD.contains(&self)
    }

    /// The page's `data-verdict`.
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
