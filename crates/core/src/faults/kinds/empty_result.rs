//! Replaces a result with an empty one of the same shape.

use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "empty result",
    explanation: "The result is empty, with no error.",
    hook: Hook::ReplaceResult(|it| it.json().map_or("", |json| if json.is_array() { "[]" } else { "{}" }).into()),
};
