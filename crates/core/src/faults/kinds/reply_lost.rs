//! Lets a tool act, and then loses its reply.

use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition =
    Definition { label: "reply lost", explanation: "The tool acts, and its reply never comes.", hook: Hook::LoseReply };
