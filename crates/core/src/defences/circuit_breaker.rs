//! The circuit breaker. Its state is read from the trace, so it belongs to the conversation and survives a reload.

use std::sync::Arc;
use std::time::Duration;

use rebound_base::time::Timestamp;

use crate::config::{Defence, Policy};
use crate::trace::{Call, FailureKind, Origin, Run};

pub const THRESHOLD: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BreakerState {
    Closed,
    /// Calls skip the tool.
    Open {
        until: Timestamp,
    },
    /// The next call is a probe.
    HalfOpen,
}

pub fn state(runs: &[Arc<Run>], tool: &str, policy: &Policy, now: Timestamp) -> BreakerState {
    // Bad input says nothing about the tool's health, and neither does a call that never reached it.
    let telling = |call: &&Call| {
        !matches!(
            call.failure(),
            Some(FailureKind::Skipped | FailureKind::BadInput | FailureKind::Declined | FailureKind::Refused)
        )
    };
    let failed = |call: &&Call| call.failure().is_some_and(FailureKind::is_transient);
    let failures: Vec<&Call> = calls_to(runs, tool).filter(telling).take_while(failed).take(THRESHOLD).collect();
    let Some(latest) = failures.first().filter(|_| failures.len() == THRESHOLD && policy.has(Defence::CircuitBreaker))
    else {
        return BreakerState::Closed;
    };
    let until = latest.finished.unwrap_or(now).after(Duration::from_secs(policy.limits.breaker_pause_s.into()));
    if now < until { BreakerState::Open { until } } else { BreakerState::HalfOpen }
}

/// The finished calls that passed the checks, newest first, back to the start of the conversation or of a rerun.
pub fn calls_to<'a>(runs: &'a [Arc<Run>], tool: &'a str) -> impl Iterator<Item = &'a Call> {
    let first = runs.iter().rposition(|run| run.start.origin == Origin::Rerun).unwrap_or(0);
    let calls = runs.iter().skip(first).rev().flat_map(|run| run.calls().rev());
    calls.filter(move |call| {
        call.result.as_ref().and_then(|result| result.checked.as_ref()).is_some_and(|it| it.name == tool)
    })
}
