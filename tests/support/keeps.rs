//! The check that nothing is lost when something stored is written again in a later version.

use serde_json::Value;

/// `new` may have more fields and another version, and nothing else may differ.
#[track_caller]
pub fn assert_keeps(old: &Value, new: &Value) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (name, value) in old.iter().filter(|(name, _)| *name != "version") {
                assert_keeps(value, new.get(name).unwrap_or_else(|| panic!("{name} is lost")));
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_keeps(old, new));
        }
        _ => assert_eq!(old, new),
    }
}
