//! Tells the model why a call failed and what would work, in place of a bare "failed".

use super::{About, Concern, Hooks, Moment};
use crate::tools::ToolError;
use crate::trace::Run;

const EXPLANATION: &str = "An error says what would work. Off, it only says “failed”.";

/// The hooks of Helpful errors.
pub struct HelpfulErrors;

impl Hooks for HelpfulErrors {
    fn about(&self) -> About {
        About {
            works_in_proxy: true,
            works_in_relay: true,
            ..About::new(Concern::ToolFails, "Helpful errors", EXPLANATION)
        }
    }

    fn explains_errors(&self, _has_acted: bool) -> bool {
        true
    }

    fn review(&self, _run: &Run, moment: &Moment<'_>) -> Option<String> {
        let Moment::Invalid(call, error) = moment else { return None };
        Some(match error {
            ToolError::UnknownTool { .. } => {
                format!("would have answered {} with the tools that do exist", call.signature())
            }
            ToolError::Unreadable(_) => format!("would have said that the arguments of {} are not JSON", call.name),
            _ => format!("would have answered {} with: {}", call.signature(), error.cause()),
        })
    }
}
