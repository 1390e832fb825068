//! Finds where two runs of one scenario first differ.

pub mod descriptions;
pub mod outcome;
mod varying_values;

use rebound_base::json::canonical;
use rebound_core::trace::{Annotations, Call, Difference, Iteration, NormalizedText, Run, StepIndex, StepSnapshot};
use varying_values::normalized;

/// Finds the first step at which the runs differ, with what each had there. Dates, times and ids that the question does
/// not give are ignored, since they change from run to run.
pub fn first_difference(left: &Run, right: &Run) -> Option<Difference> {
    let runs = [left, right];
    let iterations = left.iterations.len().max(right.iterations.len());
    let on_the_way = (0..iterations)
        .flat_map(|iteration| step_indices(runs, iteration))
        .map(|step_index| Difference { step_index, sides: runs.map(|run| snapshot(run, step_index)) });
    let endings = runs.map(|run| StepSnapshot::Ended(run.outcome_kind()));
    let answers = runs.map(|run| StepSnapshot::Answer(normalized(run, run.answer().unwrap_or_default())));
    let last = StepIndex::Iteration(iterations.saturating_sub(1));
    let at_the_end = [endings, answers].map(|sides| Difference { step_index: last, sides });
    on_the_way.chain(at_the_end).find(|Difference { sides: [left, right], .. }| left != right)
}

/// Gives the card of `run` that stands for `step_index`, which that run may never have reached.
pub fn nearest_card(run: &Run, step_index: StepIndex) -> StepIndex {
    if run.call_at(step_index).is_some() {
        return step_index;
    }
    StepIndex::Iteration(step_index.iteration().min(run.iterations.len().saturating_sub(1)))
}

/// Lists an iteration's steps: its reply, and then as many calls as either side has.
fn step_indices(runs: [&Run; 2], iteration: usize) -> impl Iterator<Item = StepIndex> {
    let calls = runs.iter().filter_map(|run| run.iterations.get(iteration)).map(|it| it.calls.len()).max().unwrap_or(0);
    std::iter::once(StepIndex::Iteration(iteration))
        .chain((0..calls).map(move |call| StepIndex::Call { iteration, call }))
}

fn snapshot(run: &Run, step_index: StepIndex) -> StepSnapshot {
    let Some(iteration) = run.iterations.get(step_index.iteration()) else {
        return StepSnapshot::Ended(run.outcome_kind());
    };
    match step_index {
        StepIndex::Iteration(_) => of_reply(run, iteration),
        StepIndex::Call { .. } => run.call_at(step_index).map_or(StepSnapshot::NoCall, |call| of_call(run, call)),
    }
}

fn of_reply(run: &Run, iteration: &Iteration) -> StepSnapshot {
    let notes: Vec<&str> = iteration.options.notes.iter().map(|note| note.text.as_str()).collect();
    StepSnapshot::Reply {
        reply_kind: iteration.reply_kind(),
        with_tools: iteration.options.with_tools,
        retries: iteration.retries(),
        marks: iteration.annotations(),
        told: normalized(run, notes.join("\n")),
    }
}

fn of_call(run: &Run, call: &Call) -> StepSnapshot {
    let result = call.result.clone().unwrap_or_default();
    let whole = format!("{} {}", call.asked.name, canonical(&call.asked.arguments.clone().into()));
    StepSnapshot::Call {
        asked: NormalizedText { shown: call.signature(), ..normalized(run, whole) },
        state: call.state(),
        retries: call.retries(),
        marks: Annotations { injected: call.injected(), defences: result.defences },
        told: normalized(run, result.text),
    }
}
