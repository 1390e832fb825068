//! Turns a result into capitals, as an old mainframe would.

use crate::faults::{Definition, Hook};

pub const FAULT: Definition = Definition {
    label: "shouted result",
    explanation: "The result is all in capitals, with no error.",
    hook: Hook::ReplaceResult(|result| result.output.to_uppercase()),
};
