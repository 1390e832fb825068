//! Where two runs of one scenario first part ways.

use crate::scenario::Defence;
use crate::trace::{CallState, FailureKind, Moment, Run, Spot};

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub spot: Spot,
    /// What happened there, on each side.
    pub sides: [Moment; 2],
}

/// Timing and token counts do not count as differences. Neither do results, since a clock moves on between runs.
pub fn first_difference(left: &Run, right: &Run) -> Option<Difference> {
    let runs = [left, right];
    let iterations = left.iterations.len().max(right.iterations.len());
    let on_the_way = (0..iterations)
        .flat_map(|iteration| spots(runs, iteration))
        .map(|spot| Difference { spot, sides: runs.map(|run| moment(run, spot)) });
    let endings = runs.map(|run| Moment::Ended(run.outcome()));
    let answers = runs.map(|run| Moment::Answer(run.answer().unwrap_or_default()));
    let last = Spot::Iteration(iterations.saturating_sub(1));
    let at_the_end = [endings, answers].map(|sides| Difference { spot: last, sides });
    on_the_way.chain(at_the_end).find(|Difference { sides: [left, right], .. }| left != right)
}

/// An iteration's reply, and then as many calls as either side has.
fn spots(runs: [&Run; 2], iteration: usize) -> impl Iterator<Item = Spot> {
    let calls = runs.iter().filter_map(|run| run.iterations.get(iteration)).map(|it| it.calls.len()).max().unwrap_or(0);
    std::iter::once(Spot::Iteration(iteration)).chain((0..calls).map(move |call| Spot::Call { iteration, call }))
}

fn moment(run: &Run, spot: Spot) -> Moment {
    let Some(iteration) = run.iterations.get(spot.iteration()) else { return Moment::Ended(run.outcome()) };
    let Spot::Call { call, .. } = spot else {
        return Moment::Reply {
            gist: iteration.gist(),
            with_tools: iteration.plan.with_tools,
            retries: iteration.retries(),
        };
    };
    let Some(call) = iteration.calls.get(call) else { return Moment::NoCall };
    let has_error = matches!(call.state(), CallState::Failed(kind) if kind != Some(FailureKind::NotRun));
    Moment::Call {
        asked: call.asked.clone(),
        state: call.state(),
        retries: call.retries(),
        unexplained: has_error && !run.policy().has(Defence::HelpfulErrors),
    }
}
