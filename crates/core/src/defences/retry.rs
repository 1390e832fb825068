//! Tries a tool or a model request again after a passing failure, with exponential backoff and jitter.

use std::time::Duration;

use super::{About, Concern, Hooks, Moment};
use crate::config::Limits;
use crate::trace::{FailureKind, Run};

/// The longest backoff, as a multiple of the first.
const MAX_BACKOFF: u32 = 10;
/// Nobody watches a chat for longer, and trying sooner than asked would not be honouring the wait.
const MAX_STATED_WAIT: Duration = Duration::from_secs(30);
const EXPLANATION: &str = "A passing failure is tried again, after a longer wait each time.";

/// The hooks of Retry with backoff.
pub struct Retry;

impl Hooks for Retry {
    fn about(&self) -> About {
        About {
            works_in_proxy: true,
            works_in_relay: true,
            ..About::new(Concern::ToolFails, "Retry with backoff", EXPLANATION)
        }
    }

    fn retry(&self, limits: Limits, attempt: u32, stated: Option<Duration>, roll: f64) -> Option<Duration> {
        if attempt + 1 >= limits.attempts || stated > Some(MAX_STATED_WAIT) {
            return None;
        }
        let ceiling = f64::from(limits.backoff_ms) * f64::from(2u32.saturating_pow(attempt).min(MAX_BACKOFF));
        // The wait is at least half of that, so that a countdown is always visible.
        let backoff = Duration::from_millis((ceiling * (0.5 + roll / 2.0)) as u64);
        Some(backoff.max(stated.unwrap_or_default()))
    }

    fn review(&self, _run: &Run, moment: &Moment<'_>) -> Option<String> {
        let Moment::Finished(call) = moment else { return None };
        let is_transient = call.failure().is_some_and(FailureKind::is_transient);
        is_transient.then(|| format!("would have tried {} again, unseen by the model", call.signature()))
    }
}
