//! Works out a world's state at any event, by folding the changes that calls have made to it.

use std::sync::Arc;

use rebound_base::json::Object;
use serde_json::Value;

use super::{Origin, Run};

/// Gives the runs that share the last one's state. It starts afresh with a rerun, and when a run brings another
/// starting state.
pub(crate) fn since_reset(runs: &[Arc<Run>]) -> &[Arc<Run>] {
    let resets = |pair: &[Arc<Run>]| match pair {
        [before, run] => run.start.origin == Origin::Rerun || run.start.scenario.state != before.start.scenario.state,
        _ => false,
    };
    runs.get(runs.windows(2).rposition(resets).map_or(0, |position| position + 1)..).unwrap_or_default()
}

/// Gives the state as the last of `runs` has left it so far.
pub fn after(runs: &[Arc<Run>]) -> Object {
    let runs = since_reset(runs);
    fold(runs.first(), runs)
}

/// Gives the value at a JSON pointer in the state after the last of `runs`, or null if there is none.
pub fn found_at(runs: &[Arc<Run>], pointer: &str) -> Value {
    Value::Object(after(runs)).pointer(pointer).cloned().unwrap_or_default()
}

/// Gives the state as the last of `runs` found it.
pub fn before_last(runs: &[Arc<Run>]) -> Object {
    let runs = since_reset(runs);
    fold(runs.first(), runs.split_last().map_or(&[], |(_, earlier)| earlier))
}

fn fold(first: Option<&Arc<Run>>, acted: &[Arc<Run>]) -> Object {
    let mut state = Value::Object(first.map(|run| run.start.scenario.state.clone()).unwrap_or_default());
    for effect in acted.iter().flat_map(|run| run.calls()).flat_map(|call| &call.side_effects) {
        effect.changes.iter().for_each(|change| change.apply(&mut state).unwrap_or(()));
    }
    if let Value::Object(fields) = state { fields } else { Object::new() }
}
