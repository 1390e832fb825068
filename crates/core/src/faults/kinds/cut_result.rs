//! Cuts a result off halfway.

use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "cut-off result",
    explanation: "Only half of the result arrives, with no error.",
    hook: Hook::ReplaceResult(|it| it.output.chars().take(it.output.chars().count() / 2).collect()),
};
