//! Takes a tool down for a whole call.

use crate::faults::{Definition, Hook};
use crate::tools::ToolError;

pub(super) const FAULT: Definition = Definition {
    label: "outage",
    explanation: "The tool is down for a whole call, retries included.",
    hook: Hook::FailCall(|| ToolError::Unavailable("its service is down".into())),
};
