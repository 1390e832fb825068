//! Makes a tool refuse one attempt, and ask for a wait.

use crate::faults::{Definition, Hook};
use crate::tools::ToolError;

pub(super) const FAULT: Definition = Definition {
    label: "rate limit",
    explanation: "The tool refuses, and says how long to wait.",
    hook: Hook::FailAttempt { uses_wait: true, error: |wait, _| ToolError::RateLimited { wait: Some(wait) } },
};
