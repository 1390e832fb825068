//! Leaves a tool alone for a while after it has kept failing.
//!
//! The state of the breaker is read from the trace, so it belongs to the conversation and survives a reload.

use std::sync::Arc;
use std::time::Duration;

use rebound_base::time::Timestamp;
use rebound_llm::Invocation;

use super::{About, Concern, Gate, Hooks};
use crate::config::Limits;
use crate::faults::FaultKind;
use crate::pipeline::Runtime;
use crate::trace::{Call, FailureKind, Origin, Run};

/// How many calls in a row must fail before the breaker opens.
pub const THRESHOLD: usize = 3;

const EXPLANATION: &str = "After three failed calls in a row, a tool is left alone for a while.";

/// The hooks of Circuit breaker.
pub struct CircuitBreaker;

impl Hooks for CircuitBreaker {
    fn about(&self) -> About {
        About { works_in_relay: true, ..About::new(Concern::ToolFails, "Circuit breaker", EXPLANATION) }
    }

    fn gate(&self, runtime: &Runtime<'_>, call: &Invocation) -> Option<Gate> {
        let conversation = runtime.journal.conversation();
        match state(conversation.runs(), &call.name, runtime.scenario.policy.limits, runtime.clock.now()) {
            BreakerState::Closed => None,
            BreakerState::Open { until } if !is_switched_off(runtime, conversation.runs(), call) => {
                Some(Gate::ClosedUntil(until))
            }
            BreakerState::Open { .. } | BreakerState::HalfOpen => Some(Gate::Probe),
        }
    }
}

/// Whether the tool last failed by the outage switch, which the user has since turned off. Waiting then makes no sense.
fn is_switched_off(runtime: &Runtime<'_>, runs: &[Arc<Run>], call: &Invocation) -> bool {
    let last_try = calls_to(runs, &call.name).find(|it| it.failure() != Some(FailureKind::Skipped));
    last_try.is_some_and(|it| it.injected().contains(&FaultKind::Outage))
        && !runtime.injector.stages(|kind| kind == FaultKind::Outage)
        && runtime.user.outage().is_some_and(|switch| !switch.on)
}

/// Where the breaker of one tool stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BreakerState {
    /// Calls reach the tool.
    Closed,
    /// Calls skip the tool.
    Open {
        /// When the next call may try it.
        until: Timestamp,
    },
    /// The next call is a probe.
    HalfOpen,
}

/// Works out where a tool's breaker stands at this time.
pub fn state(runs: &[Arc<Run>], tool: &str, limits: Limits, now: Timestamp) -> BreakerState {
    // Bad input says nothing about the tool's health, and neither does a call that never reached it.
    let neutral = [FailureKind::Skipped, FailureKind::BadInput, FailureKind::Declined, FailureKind::Refused];
    let counts = |call: &&Call| call.failure().is_none_or(|kind| !neutral.contains(&kind));
    let failed = |call: &&Call| call.failure().is_some_and(FailureKind::is_transient);
    let failures: Vec<&Call> = calls_to(runs, tool).filter(counts).take_while(failed).take(THRESHOLD).collect();
    let Some(latest) = failures.first().filter(|_| failures.len() == THRESHOLD) else {
        return BreakerState::Closed;
    };
    let until = latest.finished.unwrap_or(now).after(Duration::from_secs(limits.breaker_pause_s.into()));
    if now < until { BreakerState::Open { until } } else { BreakerState::HalfOpen }
}

/// Lists the finished calls that passed the checks, newest first, back to the start of the conversation or of a rerun.
pub(crate) fn calls_to<'a>(runs: &'a [Arc<Run>], tool: &'a str) -> impl Iterator<Item = &'a Call> {
    let first = runs.iter().rposition(|run| run.start.origin == Origin::Rerun).unwrap_or(0);
    let calls = runs.iter().skip(first).rev().flat_map(|run| run.calls().rev());
    calls.filter(move |call| call.reached_tool() && call.invocation().name == tool)
}
