//! Refuses a request before it reaches the server.

use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "503",
    explanation: "The server says that it is busy.",
    hook: Hook::RefuseRequest { status: 503, reason: "server busy, please try again" },
};
