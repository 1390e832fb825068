//! Lists each fault that can be aimed at each call of a run, and at its answer.

use rebound_core::config::{Fault, Trigger};
use rebound_core::faults::{FaultKind, Layer};
use rebound_core::trace::{Conversation, Iteration, Outcome, Run, StepIndex};

/// Only so many calls are tried, since a taller map is too hard to read.
const MAX_CALLS: usize = 20;
const OF_AN_ANSWER: [FaultKind; 3] = [FaultKind::RepeatedCall, FaultKind::WrongFigure, FaultKind::FalseDone];

/// One fault, aimed at one step of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    /// The step that it is aimed at.
    pub at: StepIndex,
    /// The fault, with a trigger that strikes at just that step.
    pub fault: Fault,
    /// The number of the conversation's events that come before it.
    pub(super) unchanged: usize,
}

/// Lists the steps of the last run of `base`, and the probes for all of them.
pub(super) fn of(base: &Conversation) -> (Vec<StepIndex>, Vec<Probe>) {
    let Some(run) = base.runs().last() else { return Default::default() };
    let calls_of = |(iteration, it): (usize, &std::sync::Arc<Iteration>)| {
        (0..it.calls.len()).map(move |call| StepIndex::Call { iteration, call })
    };
    let mut rows: Vec<StepIndex> = run.iterations.iter().enumerate().flat_map(calls_of).take(MAX_CALLS).collect();
    if let Some(Outcome::Answered { iteration }) = run.outcome {
        rows.push(StepIndex::Iteration(iteration));
    }
    let probe = |at: StepIndex, kind: FaultKind| {
        let tool = run.call_at(at).filter(|_| kind.has_target()).map(|call| call.invocation().name.clone());
        let fault = Fault { tool, ..Fault::new(kind, Trigger::Nth(trigger_number(run, at, kind)? as u32)) };
        let unchanged = match kind.layer() {
            Layer::Tool => base.start_of_card(at)?,
            Layer::Model | Layer::Server => base.start_of_card(StepIndex::Iteration(at.iteration()))? + 1,
        };
        Some(Probe { at, fault, unchanged })
    };
    let probes = rows.iter().flat_map(|at| FaultKind::ALL.into_iter().filter_map(|kind| probe(*at, kind))).collect();
    (rows, probes)
}

/// Gives the number by which [`Trigger::Nth`] knows this step, or `None` where the fault has no place.
fn trigger_number(run: &Run, at: StepIndex, kind: FaultKind) -> Option<usize> {
    let (earlier, from_here) = run.iterations.split_at_checked(at.iteration())?;
    let replies = || earlier.iter().filter_map(|iteration| iteration.reply.as_ref());
    let of_the_reply = match kind.layer() {
        Layer::Server => replies().count() + earlier.iter().map(|it| it.failed_requests.len()).sum::<usize>() + 1,
        Layer::Model | Layer::Tool => replies().count() + 1,
    };
    let is_of_any_reply = kind.layer() == Layer::Server || kind == FaultKind::EmptyReply;
    let StepIndex::Call { call: position, .. } = at else {
        return (is_of_any_reply || OF_AN_ANSWER.contains(&kind)).then_some(of_the_reply);
    };
    let (iteration, call) = (from_here.first()?, run.call_at(at)?);
    let (name, is_written) = (&call.invocation().name, !iteration.has_calls_of_a_defence());
    if kind.layer() == Layer::Tool {
        let before = earlier.iter().flat_map(|it| &it.calls).chain(iteration.calls.iter().take(position));
        call.was_tried().then(|| before.filter(|it| it.was_tried() && it.invocation().name == *name).count() + 1)
    } else if kind.garbles_a_call() {
        let before =
            replies().flat_map(|reply| &reply.calls).chain(iteration.reply.as_ref()?.calls.iter().take(position));
        is_written.then(|| before.filter(|it| it.function.name == *name).count() + 1)
    } else {
        (position == 0 && (is_of_any_reply || (kind == FaultKind::LeakedCall && is_written))).then_some(of_the_reply)
    }
}
