//! Lets a run go on after a failed call, so that the model can react to the error.

use super::{About, Concern, Hooks};

const EXPLANATION: &str = "A failed call goes to the model instead of ending the run.";

/// The hooks of Return errors.
pub struct ReturnErrors;

impl Hooks for ReturnErrors {
    fn about(&self) -> About {
        About {
            works_in_proxy: true,
            works_in_relay: true,
            ..About::new(Concern::ToolFails, "Return errors", EXPLANATION)
        }
    }

    fn returns_errors(&self) -> bool {
        true
    }
}
