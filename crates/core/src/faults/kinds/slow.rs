//! Delays a tool by the wait that the fault states.

use crate::faults::{Definition, Hook, Wait};

pub(super) const FAULT: Definition =
    Definition { label: "slow", explanation: "The tool answers late.", hook: Hook::DelayAttempt(Wait::Stated) };
