//! Runs the check that a write's tool declares: a lookup before the write, and the same again if no outcome comes.

use rebound_base::json::canonical;
use rebound_base::text::{clip, quote};
use rebound_base::time::timeout;
use rebound_llm::{Arguments, Invocation};
use serde_json::Value;
use siphasher::sip::SipHasher13;

use super::ToolPipeline;
use crate::config::{Effect, WriteCheck};
use crate::schema::keywords::properties;
use crate::tools::{ToolError, output};
use crate::trace::{Call, CheckRecord, CheckResult, Event, SideEffect};

/// Of a value in the trace. A longer one is cut, and a hash stands for the rest.
const MAX_VALUE_LENGTH: usize = 200;

/// What a lookup gave.
struct Reading {
    result: String,
    /// The part of the result that the write changes, if the result has it.
    value: Option<String>,
}

/// What a check says about a write that gave no outcome.
pub(super) enum Verification {
    /// With the lookup's whole result.
    Happened(String),
    NotHappened,
    Unknown,
}

impl ToolPipeline<'_> {
    /// Records what the check finds before `write` is tried, if its tool declares one.
    pub(super) async fn note_value_before(&self, write: &Invocation) {
        let Some((check, lookup)) = self.check_of(write) else { return };
        let finding =
            self.read(&check, &lookup).await.map_or_else(CheckResult::Unknown, |it| CheckResult::Before(it.value));
        self.journal.record(Event::Checked(CheckRecord { lookup, finding }));
    }

    /// Finds out whether the call that is under way has happened.
    pub(super) async fn verify_open_call(&self) -> Verification {
        let Some(call) = self.open_call(Call::clone) else { return Verification::Unknown };
        let verification = self.verify(&call).await;
        match verification {
            // A change in the state outweighs a check that watches the wrong place.
            Verification::NotHappened if call.changed_state() => return Verification::Unknown,
            Verification::Happened(_) if call.side_effects.is_empty() => {
                self.journal.record(Event::Acted(SideEffect::default()))
            }
            _ => {}
        }
        verification
    }

    /// Compares what the check finds now with what it found before `write`, and records that for the call under way.
    pub(super) async fn verify(&self, write: &Call) -> Verification {
        let (Some((check, lookup)), Some(before)) = (self.check_of(write.invocation()), write.value_before()) else {
            return Verification::Unknown;
        };
        let unknown = |cause| (CheckResult::Unknown(cause), Verification::Unknown);
        let (finding, verification) = match self.read(&check, &lookup).await {
            Err(cause) => unknown(cause),
            Ok(Reading { value: None, .. }) => unknown(format!("its result has nothing at {}", quote(&check.changes))),
            Ok(Reading { value, .. }) if value == *before => (CheckResult::NotHappened, Verification::NotHappened),
            Ok(Reading { value: Some(value), result }) => {
                (CheckResult::Happened(value), Verification::Happened(result))
            }
        };
        self.journal.record(Event::Checked(CheckRecord { lookup, finding }));
        verification
    }

    /// The check of a write that Safe writes guards, and the lookup that it comes to for this call.
    fn check_of(&self, write: &Invocation) -> Option<(WriteCheck, Invocation)> {
        let check = self.tools.get(&write.name).filter(|_| self.guards(write))?.0.metadata.check.clone()?;
        let pass = |(to, from): (&String, &String)| Some((to.clone(), write.arguments.get(from)?.clone()));
        let arguments: Arguments = match self.tools.get(&check.tool).filter(|_| check.arguments.is_empty()) {
            Some((lookup, _)) => properties(&lookup.parameters).filter_map(|(name, _)| pass((name, name))).collect(),
            None => check.arguments.iter().filter_map(pass).collect(),
        };
        Some((check.clone(), Invocation { name: check.tool, arguments }))
    }

    /// Makes the lookup, or says why it gave nothing to go by.
    async fn read(&self, check: &WriteCheck, lookup: &Invocation) -> Result<Reading, String> {
        let (spec, tool) = self.tools.get(&lookup.name).ok_or("there is no such tool, or it is off")?;
        if self.effect_of(lookup) != Effect::Reads || spec.metadata.asks_first {
            return Err("that tool is not known to only read".into());
        }
        if self.injector.always_breaks(&lookup.name) {
            return Err("an injected fault breaks that tool".into());
        }
        // The model did not make this call, so it must leave nothing behind.
        let _restore = self.tools.state_restored_on_drop();
        let outcome = timeout(self.clock, self.timeout(), tool.call(&lookup.arguments, self.clock.now())).await;
        let outcome = outcome.unwrap_or(Err(ToolError::TimedOut(self.timeout()))).and_then(output::into_result);
        let result = outcome.map_err(|error| clip(&error.cause(), 200))?;
        Ok(Reading { value: value_at(&result, &check.changes), result })
    }
}

fn value_at(result: &str, pointer: &str) -> Option<String> {
    let whole = serde_json::from_str(result).unwrap_or_else(|_| Value::from(result));
    let value = canonical(whole.pointer(pointer)?);
    let shown = clip(&value, MAX_VALUE_LENGTH);
    Some(if shown == value { value } else { format!("{shown} (hash {:x})", SipHasher13::new().hash(value.as_bytes())) })
}
