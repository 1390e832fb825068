//! The check that nothing is lost when something stored is written again in a later version.

use serde_json::Value;

/// `new` may have more fields, more defences and another version, and nothing else may differ. `read_question` names no
/// defence now, so it is not written again.
#[track_caller]
pub fn assert_keeps(old: &Value, new: &Value) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (name, value) in old.iter().filter(|(name, _)| *name != "version") {
                let kept = new.get(name).unwrap_or_else(|| panic!("{name} is lost"));
                match (value.as_array(), kept.as_array()) {
                    (Some(old), Some(new)) if name == "defences" => {
                        assert!(old.iter().all(|it| new.contains(it) || it == "read_question"), "{new:?}")
                    }
                    _ => assert_keeps(value, kept),
                }
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_keeps(old, new));
        }
        _ => assert_eq!(old, new),
    }
}
