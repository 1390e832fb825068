//! Adds to an answer the changes that were not seen through.
//!
//! The notice is worked out from the trace when it is shown, by `Run::reported_failures`, so the loop needs no hook.

use super::{About, Concern, Hooks, Moment};
use crate::trace::Run;

const EXPLANATION: &str = "If a write failed, the answer says so, whatever the model wrote.";

/// The hooks of Report what failed.
pub struct ReportFailures;

impl Hooks for ReportFailures {
    fn about(&self) -> About {
        About::new(Concern::Write, "Report what failed", EXPLANATION)
    }

    fn review(&self, _run: &Run, moment: &Moment<'_>) -> Option<String> {
        let Moment::LeftUndone(call) = moment else { return None };
        Some(format!("would have added that {} was not seen through", call.signature()))
    }
}
