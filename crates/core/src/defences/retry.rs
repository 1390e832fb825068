//! Retry with backoff, for tools and model requests alike.

use std::time::Duration;

use crate::config::{Defence, Policy};

/// As a multiple of the first backoff.
const MAX_BACKOFF: u32 = 10;
/// Nobody watches a chat for longer, and trying sooner than asked would not be honouring the wait.
const MAX_STATED_WAIT: Duration = Duration::from_secs(30);

/// The wait after attempt number `attempt` (from 0) has failed, or `None` to give up. `roll` lies in `0.0..1.0`.
pub fn wait(policy: &Policy, attempt: u32, stated: Option<Duration>, roll: f64) -> Option<Duration> {
    if !policy.has(Defence::Retry) || attempt + 1 >= policy.limits.attempts || stated > Some(MAX_STATED_WAIT) {
        return None;
    }
    let ceiling = f64::from(policy.limits.backoff_ms) * f64::from(2u32.saturating_pow(attempt).min(MAX_BACKOFF));
    // At least half, so that a countdown is always visible.
    let backoff = Duration::from_millis((ceiling * (0.5 + roll / 2.0)) as u64);
    Some(backoff.max(stated.unwrap_or_default()))
}
