//! Fails one attempt with a connection error.

use crate::config::Effect;
use crate::faults::{Definition, Hook};
use crate::tools::ToolError;

pub(super) const FAULT: Definition = Definition {
    label: "flaky",
    explanation: "One attempt fails. The next may work.",
    hook: Hook::FailAttempt { uses_wait: false, error: |_, effect| connection_error(effect) },
};

/// Words the failure. A connection that was reset would leave open whether a write went through.
fn connection_error(effect: Effect) -> ToolError {
    let how = if effect == Effect::Reads { "reset" } else { "refused" };
    ToolError::Unavailable(format!("the connection was {how}"))
}
