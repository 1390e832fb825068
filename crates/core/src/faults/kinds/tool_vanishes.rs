//! Takes a tool off the list just as it is called.

use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "tool vanishes",
    explanation: "The tool is gone from the list, for the rest of the run.",
    hook: Hook::ReplaceTool(|_| None),
};
