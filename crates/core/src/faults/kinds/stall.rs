//! Lets a reply's stream start, and then holds it for ever.

use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "stall",
    explanation: "The reply starts, then goes silent until the timeout.",
    hook: Hook::BreakStream { hangs: true },
};
