//! Keeps an attempt from ever reaching its tool.

use crate::faults::{Definition, Hook, Wait};

pub(super) const FAULT: Definition = Definition {
    label: "hang",
    explanation: "The tool never answers, so the attempt times out.",
    hook: Hook::DelayAttempt(Wait::Forever),
};
