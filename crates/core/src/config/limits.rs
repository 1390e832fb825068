//! Holds the numbers that bound a run.

use std::ops::RangeInclusive;
use std::time::Duration;

use rebound_base::time::Clock;
use rebound_llm::transport::Transport;
use rebound_llm::{Completions, ModelSetup};
use serde::{Deserialize, Serialize};

/// The numbers that bound a run. [`LIMITS`] gives the range of each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The most iterations that a run may have.
    pub cap: u32,
    /// The most attempts at one call or model request, the first included.
    pub attempts: u32,
    /// The wait before the first retry, in milliseconds, before jitter shortens it.
    pub backoff_ms: u32,
    /// How many seconds an open circuit breaker keeps calls from its tool.
    pub breaker_pause_s: u32,
    /// How many seconds old a result may be, and still stand in for its tool.
    pub cache_age_s: u32,
    /// How many unusable replies may get a correction in one run.
    pub corrections: u32,
    /// How many drafts of the answer may be sent back in one run.
    pub redrafts: u32,
    /// How many seconds one attempt at a tool may take.
    pub tool_timeout_s: u32,
    /// How many seconds a model gets to start its reply.
    pub first_byte_s: u32,
    /// How many seconds a reply may be silent once it has started.
    pub silence_s: u32,
}

/// Describes one field of [`Limits`], so that forms and checks can treat them all alike.
pub struct Limit {
    /// Its name on the page and in errors.
    pub label: &'static str,
    /// The values that it may have.
    pub range: RangeInclusive<u32>,
    /// Picks it out of the limits.
    pub field: fn(&mut Limits) -> &mut u32,
}

/// Every limit, in the order in which the page shows them.
pub static LIMITS: [Limit; 10] = [
    Limit { label: "Iteration cap", range: Limits::CAP, field: |it| &mut it.cap },
    Limit { label: "Attempts per call or request", range: 1..=8, field: |it| &mut it.attempts },
    Limit { label: "First backoff (ms)", range: 10..=10_000, field: |it| &mut it.backoff_ms },
    Limit { label: "Breaker pause (s)", range: 1..=600, field: |it| &mut it.breaker_pause_s },
    Limit { label: "Oldest cached result (s)", range: 1..=86_400, field: |it| &mut it.cache_age_s },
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

    /// Gives how long one attempt at a tool may take.
    pub fn tool_timeout(self) -> Duration {
        Duration::from_secs(self.tool_timeout_s.into())
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            cap: 10,
            attempts: 3,
            backoff_ms: 400,
            breaker_pause_s: 15,
            cache_age_s: 900,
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
