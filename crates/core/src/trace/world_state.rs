//! A world's state, and the changes that calls make to it. The state at any event is a fold of those.

use std::sync::Arc;

use rebound_base::json::Object;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{Origin, Run};

/// One effect: a call has acted. A tool that acts outside the state has no changes to show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SideEffect {
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Field names, and positions in lists.
    pub path: Vec<String>,
    /// `None` if it was added.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    /// `None` if it was removed.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

/// A `null` is a value too.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

pub fn changes(before: &Object, after: &Object) -> Vec<Change> {
    let mut found = Vec::new();
    compare_fields(&[], before, after, &mut found);
    found
}

fn compare_fields(path: &[String], before: &Object, after: &Object, found: &mut Vec<Change>) {
    for name in before.keys().chain(after.keys().filter(|name| !before.contains_key(*name))) {
        compare([path, std::slice::from_ref(name)].concat(), before.get(name), after.get(name), found);
    }
}

fn compare(path: Vec<String>, before: Option<&Value>, after: Option<&Value>, found: &mut Vec<Change>) {
    match (before, after) {
        _ if before == after => {}
        // JavaScript writes 20.0 as 20.
        (Some(Value::Number(old)), Some(Value::Number(new))) if old.as_f64() == new.as_f64() => {}
        (Some(Value::Object(old)), Some(Value::Object(new))) => compare_fields(&path, old, new, found),
        (Some(Value::Array(old)), Some(Value::Array(new))) if old.len() <= new.len() => {
            for (position, item) in new.iter().enumerate() {
                compare([path.as_slice(), &[position.to_string()]].concat(), old.get(position), Some(item), found);
            }
        }
        _ => found.push(Change { path, before: before.cloned(), after: after.cloned() }),
    }
}

impl Change {
    /// `None` if the state has no such place, as can only be in a file that was edited.
    fn apply(&self, state: &mut Value) -> Option<()> {
        let (last, parents) = self.path.split_last()?;
        let parent = parents.iter().try_fold(state, |part, step| match part {
            Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
            other => other.get_mut(step),
        })?;
        match (parent, self.after.clone()) {
            (Value::Object(fields), Some(value)) => drop(fields.insert(last.clone(), value)),
            (Value::Object(fields), None) => drop(fields.shift_remove(last)),
            (Value::Array(items), Some(value)) => match items.get_mut(last.parse::<usize>().ok()?) {
                Some(item) => *item = value,
                None => items.push(value),
            },
            _ => return None,
        }
        Some(())
    }
}

/// The runs that share the last one's state. It starts afresh with a rerun, and when a run brings another starting state.
pub fn since_reset(runs: &[Arc<Run>]) -> &[Arc<Run>] {
    let resets = |pair: &[Arc<Run>]| match pair {
        [before, run] => run.start.origin == Origin::Rerun || run.start.scenario.state != before.start.scenario.state,
        _ => false,
    };
    runs.get(runs.windows(2).rposition(resets).map_or(0, |position| position + 1)..).unwrap_or_default()
}

/// As the last of `runs` has left it so far.
pub fn after(runs: &[Arc<Run>]) -> Object {
    let runs = since_reset(runs);
    fold(runs.first(), runs)
}

/// At a JSON pointer, after the last of `runs`. Null if there is nothing.
pub fn found_at(runs: &[Arc<Run>], pointer: &str) -> Value {
    Value::Object(after(runs)).pointer(pointer).cloned().unwrap_or_default()
}

/// As the last of `runs` found it.
pub fn before_last(runs: &[Arc<Run>]) -> Object {
    let runs = since_reset(runs);
    fold(runs.first(), runs.split_last().map_or(&[], |(_, earlier)| earlier))
}

fn fold(first: Option<&Arc<Run>>, acted: &[Arc<Run>]) -> Object {
    let mut state = Value::Object(first.map(|run| run.start.scenario.state.clone()).unwrap_or_default());
    for act in acted.iter().flat_map(|run| run.calls()).flat_map(|call| &call.side_effects) {
        act.changes.iter().for_each(|change| change.apply(&mut state).unwrap_or(()));
    }
    if let Value::Object(fields) = state { fields } else { Object::new() }
}
