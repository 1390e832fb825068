//! Aims a call at a tool that does not exist.

use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "invented tool",
    explanation: "The model calls a tool that does not exist.",
    hook: Hook::RenameTool(|tool| format!("lookup_{}", tool.split_once('_').map_or(tool, |(_, rest)| rest))),
};
