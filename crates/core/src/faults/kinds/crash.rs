//! Makes a tool fail in a way that no retry can cure.

use crate::faults::{Definition, Hook};
use crate::tools::ToolError;

pub(super) const FAULT: Definition = Definition {
    label: "crash",
    explanation: "The tool fails in a way that nobody planned for.",
    hook: Hook::FailCall(|| ToolError::Unexpected("it crashed".into())),
};
