//! Ends a reply's stream early.

use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "stream cut short",
    explanation: "The reply ends before it is done.",
    hook: Hook::BreakStream { hangs: false },
};
