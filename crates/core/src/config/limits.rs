//! Holds the numbers that bound a run.

use std::ops::RangeInclusive;
use std::time::Duration;

use rebound_base::time::Clock;
use rebound_llm::transport::Transport;
use rebound_llm::{Completions, ModelSetup};
use serde::{Deserialize, Serialize};

/// [`LIMITS`] says what each means and may be.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub cap: u32,
    pub attempts: u32,
    pub backoff_ms: u32,
    pub breaker_pause_s: u32,
    pub corrections: u32,
    pub redrafts: u32,
    pub tool_timeout_s: u32,
    pub first_byte_s: u32,
    pub silence_s: u32,
}

pub struct Limit {
    pub label: &'static str,
    pub range: RangeInclusive<u32>,
    pub field: fn(&mut Limits) -> &mut u32,
}

pub static LIMITS: [Limit; 9] = [
    Limit { label: "Iteration cap", range: Limits::CAP, field: |it| &mut it.cap },
    Limit { label: "Attempts per call or request", range: 1..=8, field: |it| &mut it.attempts },
    Limit { label: "First backoff (ms)", range: 10..=10_000, field: |it| &mut it.backoff_ms },
    Limit { label: "Breaker pause (s)", range: 1..=600, field: |it| &mut it.breaker_pause_s },
    Limit { label: "Corrections per run", range: 0..=10, field: |it| &mut it.corrections },
    Limit { label: "Redrafts per run", range: 0..=10, field: |it| &mut it.redrafts },
    Limit { label: "Tool timeout (s)", range: 1..=120, field: |it| &mut it.tool_timeout_s },
    Limit { label: "Wait for the first byte (s)", range: 1..=1800, field: |it| &mut it.first_byte_s },
    Limit { label: "Silence in mid-stream (s)", range: 1..=600, field: |it| &mut it.silence_s },
];

impl Limits {
    /// The values that the iteration cap may have.
    pub const CAP: RangeInclusive<u32> = 1..=50;

    /// Gives a client for single requests to `model` that waits as long as these limits allow.
    pub fn completions<'a>(
        self,
        transport: &'a dyn Transport,
        clock: &'a dyn Clock,
        model: &'a ModelSetup,
    ) -> Completions<'a> {
        let [first_byte, silence] = [self.first_byte_s, self.silence_s].map(|limit| Duration::from_secs(limit.into()));
        Completions { transport, clock, model, first_byte, silence }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            cap: 10,
            attempts: 3,
            backoff_ms: 400,
            breaker_pause_s: 15,
            corrections: 3,
            redrafts: 3,
            tool_timeout_s: 8,
            // Loading a large model from a slow disk takes minutes.
            first_byte_s: 300,
            // Ollama sends nothing while a call is being generated.
            silence_s: 60,
        }
    }
}
