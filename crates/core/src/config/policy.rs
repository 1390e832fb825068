//! Which defences are on, and the numbers that bound a run.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use rebound_base::time::Clock;
use rebound_llm::transport::Transport;
use rebound_llm::{Completions, ModelSetup};
use serde::{Deserialize, Serialize};

use crate::defences::{Defence, Hooks};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub defences: BTreeSet<Defence>,
    #[serde(default)]
    pub limits: Limits,
}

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
    Limit { label: "Iteration cap", range: Policy::CAP, field: |it| &mut it.cap },
    Limit { label: "Attempts per call or request", range: 1..=8, field: |it| &mut it.attempts },
    Limit { label: "First backoff (ms)", range: 10..=10_000, field: |it| &mut it.backoff_ms },
    Limit { label: "Breaker pause (s)", range: 1..=600, field: |it| &mut it.breaker_pause_s },
    Limit { label: "Corrections per run", range: 0..=10, field: |it| &mut it.corrections },
    Limit { label: "Redrafts per run", range: 0..=10, field: |it| &mut it.redrafts },
    Limit { label: "Tool timeout (s)", range: 1..=120, field: |it| &mut it.tool_timeout_s },
    Limit { label: "Wait for the first byte (s)", range: 1..=1800, field: |it| &mut it.first_byte_s },
    Limit { label: "Silence in mid-stream (s)", range: 1..=600, field: |it| &mut it.silence_s },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Preset {
    Fragile,
    Basic,
    Guarded,
}

impl Limits {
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

impl Preset {
    pub const ALL: [Self; 3] = [Self::Fragile, Self::Basic, Self::Guarded];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fragile => "Fragile",
            Self::Basic => "Basic",
            Self::Guarded => "Guarded",
        }
    }

    pub fn defences(self) -> BTreeSet<Defence> {
        match self {
            Self::Fragile => BTreeSet::new(),
            Self::Basic => {
                [Defence::ReturnErrors, Defence::HelpfulErrors, Defence::CoerceTypes, Defence::FallBack].into()
            }
            Self::Guarded => Defence::ALL.into_iter().filter(|defence| !defence.about().is_opt_in).collect(),
        }
    }
}

impl From<Preset> for Policy {
    fn from(preset: Preset) -> Self {
        Self { defences: preset.defences(), limits: Limits::default() }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Preset::Guarded.into()
    }
}

impl Policy {
    pub const CAP: RangeInclusive<u32> = 1..=50;

    pub fn has(&self, defence: Defence) -> bool {
        self.defences.contains(&defence)
    }

    /// Lists the defences that are on, with their hooks, in the order in which they are consulted.
    pub fn hooks(&self) -> impl Iterator<Item = (Defence, &'static dyn Hooks)> {
        let in_turn = |first: bool| self.defences.iter().filter(move |defence| defence.about().goes_first == first);
        in_turn(true).chain(in_turn(false)).map(|defence| (*defence, defence.hooks()))
    }

    /// Consults each defence until one gives something, and gives that with the defence.
    pub fn first<T>(&self, mut consult: impl FnMut(&dyn Hooks) -> Option<T>) -> Option<(Defence, T)> {
        self.hooks().find_map(|(defence, hooks)| Some((defence, consult(hooks)?)))
    }

    /// Gives the defence that lets a run go on after a failed call, if one is on.
    pub fn returning_errors(&self) -> Option<Defence> {
        self.defences.iter().copied().find(|defence| defence.hooks().returns_errors())
    }

    /// Whether a write that may have happened is kept from happening again.
    pub fn guards_writes(&self) -> bool {
        self.has(Defence::SafeWrites)
    }

    /// Whether a model that ignores a correction is asked from a digest.
    pub fn uses_digests(&self) -> bool {
        self.has(Defence::Digest)
    }

    /// Whether the user has chosen to be asked things in mid-run.
    pub fn asks_the_user(&self) -> bool {
        self.has(Defence::AskMe) || self.has(Defence::AskBeforeWriting)
    }

    /// Switches one defence on or off.
    pub fn set(&mut self, defence: Defence, on: bool) {
        if on {
            self.defences.insert(defence);
        } else {
            self.defences.remove(&defence);
        }
    }

    /// Format version 1 had fewer defences. Its Guarded becomes today's, and any other mix keeps what it did: the
    /// digest came with three of its defences, and Check the answer read the question.
    pub fn upgrade_from_version_1(&mut self) {
        use Defence::*;
        let mut with_new = self.defences.clone();
        with_new.extend([Digest, CheckSources, AskForCall, ReadQuestion, SafeWrites, ReportFailures, MarkAsData]);
        if with_new == Preset::Guarded.defences() {
            self.defences = with_new;
            return;
        }
        if [CheckReplies, BreakLoops, CheckAnswer].into_iter().any(|defence| self.has(defence)) {
            self.set(Digest, true);
        }
        if self.has(CheckAnswer) {
            self.set(ReadQuestion, true);
        }
    }

    pub fn preset(&self) -> Option<Preset> {
        Preset::ALL.into_iter().find(|preset| preset.defences() == self.defences)
    }

    pub fn nearest_preset(&self) -> Preset {
        let distance = |preset: &Preset| preset.defences().symmetric_difference(&self.defences).count();
        Preset::ALL.into_iter().min_by_key(distance).unwrap_or(Preset::Guarded)
    }

    /// The nearest preset and how this differs from it: "Guarded", or "Basic + Ask me".
    pub fn name(&self) -> String {
        let nearest = self.nearest_preset();
        let change = |defence: &Defence| format!(" {} {}", if self.has(*defence) { '+' } else { '−' }, defence.name());
        format!(
            "{}{}",
            nearest.name(),
            nearest.defences().symmetric_difference(&self.defences).map(change).collect::<String>()
        )
    }

    pub fn validate(&self) -> Result<(), String> {
        let mut limits = self.limits;
        LIMITS.iter().try_for_each(|Limit { label, range, field }| match *field(&mut limits) {
            value if range.contains(&value) => Ok(()),
            value => Err(format!("\"{label}\" is {value}, but must be from {} to {}", range.start(), range.end())),
        })
    }
}
