//! Gives a tool another name just as it is called, as an update of its server would.

use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "tool renamed",
    explanation: "The tool gets a new name, for the rest of the run.",
    hook: Hook::ReplaceTool(|name| Some(format!("{name}_v2"))),
};
