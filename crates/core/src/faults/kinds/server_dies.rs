//! Ends a tool's server after the tool has acted, and before it has replied.

use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "server dies",
    explanation: "The tool acts, and its server ends before it replies.",
    hook: Hook::KillServer,
};
