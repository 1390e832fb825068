//! Describes what one call has changed in a world's state.

use rebound_base::json::Object;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// The record that a call has acted once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SideEffect {
    /// What it changed in the state. A tool that acts outside the state has no changes to show.
    pub changes: Vec<Change>,
}

/// One value in the state that was added, replaced or removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// The field names and list positions that lead to the value.
    pub path: Vec<String>,
    /// The old value, or `None` if it was added.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    /// The new value, or `None` if it was removed.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

/// Reads a field that is there as `Some`, since `null` is a value too.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// Lists the differences between two states.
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
    /// Gives its place as a JSON pointer.
    pub fn pointer(&self) -> String {
        self.path.iter().map(|step| format!("/{}", step.replace('~', "~0").replace('/', "~1"))).collect()
    }

    /// Makes this change. It gives `None` if the state has no such place, as can only be in a file that was edited.
    pub(super) fn apply(&self, state: &mut Value) -> Option<()> {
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
