//! Sums up how a tool has been doing in a conversation.

use std::sync::Arc;
use std::time::Duration;

use rebound_base::time::Timestamp;

use super::Label;
use crate::config::Policy;
use crate::defences::{Defence, circuit_breaker};
use crate::trace::{Call, FailureKind, Run, Status};

const RECENT_CALLS: usize = 10;

/// The record of one tool since the conversation or the latest rerun began.
#[derive(Clone, Debug, PartialEq)]
pub struct Health {
    /// How many calls to it have passed the checks and finished.
    pub calls: usize,
    /// How many of those got nothing from the tool itself.
    pub failures: usize,
    /// The status and label of each of the latest calls, oldest first.
    pub recent: Vec<(Status, &'static str)>,
    /// The median time of the latest calls, retries included.
    pub latency: Option<Duration>,
    /// Where its circuit breaker stands.
    pub breaker: circuit_breaker::BreakerState,
    /// How often the tool itself has failed in a row, once that is several times. Bad input is not its fault.
    pub failing_for: Option<usize>,
}

/// Works out the record of the tool with this name.
pub fn health(runs: &[Arc<Run>], tool: &str, policy: &Policy, now: Timestamp) -> Health {
    let latest: Vec<&Call> = circuit_breaker::calls_to(runs, tool).take(RECENT_CALLS).collect();
    let mut times: Vec<Duration> =
        latest.iter().filter(|it| it.failure() != Some(FailureKind::Skipped)).filter_map(|it| it.duration()).collect();
    times.sort_unstable();
    let own_fault = |kind: FailureKind| kind.is_transient() || kind == FailureKind::Unexpected;
    let counted = circuit_breaker::calls_to(runs, tool).filter(|call| call.failure().is_none_or(own_fault));
    let failures = counted.take_while(|call| call.failure().is_some()).count();
    Health {
        calls: circuit_breaker::calls_to(runs, tool).count(),
        failures: circuit_breaker::calls_to(runs, tool).filter(|call| call.failure().is_some()).count(),
        recent: latest.iter().rev().filter_map(|call| Some((call.status()?, call.label()))).collect(),
        latency: times.get(times.len() / 2).copied(),
        breaker: match policy.has(Defence::CircuitBreaker) {
            true => circuit_breaker::state(runs, tool, policy.limits, now),
            false => circuit_breaker::BreakerState::Closed,
        },
        failing_for: (failures >= circuit_breaker::THRESHOLD).then_some(failures),
    }
}
