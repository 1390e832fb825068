//! Runs the check that a write's tool declares: a lookup before the write, and the same again if no outcome comes.

use rebound_base::json::canonical;
use rebound_base::text::{clip, quote};
use rebound_llm::{Arguments, Invocation};
use serde_json::Value;
use siphasher::sip::SipHasher13;

use crate::config::{Effect, WriteCheck};
use crate::pipeline::Runtime;
use crate::schema::keywords::properties;
use crate::tools::classifier;
use crate::trace::{Call, CheckRecord, CheckResult, Event, SideEffect};

/// The longest value that the trace holds. A longer one is cut, and a hash stands for the rest.
const MAX_VALUE_LENGTH: usize = 200;

/// What a check says about a write that gave no outcome.
pub enum Finding {
    /// The write has happened.
    Happened {
        /// The name of the tool that showed it.
        lookup: String,
        /// That tool's whole result.
        result: String,
    },
    /// The write has not happened.
    NotHappened,
    /// There is no check, or it could not tell.
    Unknown,
}

/// Records what the check finds before `write` is tried, if its tool declares one.
pub async fn record_value_before(runtime: &Runtime<'_>, write: &Invocation) -> Option<()> {
    let (check, lookup) = check_of(runtime, write)?;
    let value = look_up(runtime, &lookup).await.map(|result| value_at(&result, &check.changes));
    let finding = value.map_or_else(CheckResult::Unknown, CheckResult::Before);
    runtime.journal.record(Event::Checked(CheckRecord { lookup, finding }));
    Some(())
}

/// Finds out whether the call that is under way has happened.
pub async fn verify_open_call(runtime: &Runtime<'_>) -> Finding {
    let call = runtime.journal.conversation().open_run().and_then(|run| run.open_call().cloned());
    let Some(call) = call else { return Finding::Unknown };
    let finding = verify(runtime, &call).await;
    match finding {
        // A change in the state outweighs a check that watches the wrong place.
        Finding::NotHappened if call.changed_state() => return Finding::Unknown,
        Finding::Happened { .. } if call.side_effects.is_empty() => {
            runtime.journal.record(Event::Acted(SideEffect::default()))
        }
        _ => {}
    }
    finding
}

/// Whether their checks show that none of these writes has happened.
pub async fn are_ruled_out(runtime: &Runtime<'_>, writes: &[Call]) -> bool {
    for write in writes {
        if write.changed_state() || !matches!(verify(runtime, write).await, Finding::NotHappened) {
            return false;
        }
    }
    true
}

/// Compares what the check finds now with what it found before `write`, and records that for the call under way.
async fn verify(runtime: &Runtime<'_>, write: &Call) -> Finding {
    let (Some((check, lookup)), Some(before)) = (check_of(runtime, write.invocation()), write.value_before()) else {
        return Finding::Unknown;
    };
    let unknown = |cause| (CheckResult::Unknown(cause), Finding::Unknown);
    let seen = look_up(runtime, &lookup).await.map(|result| (value_at(&result, &check.changes), result));
    let (recorded, finding) = match seen {
        Err(cause) => unknown(cause),
        Ok((None, _)) => unknown(format!("its result has nothing at {}", quote(&check.changes))),
        Ok((value, _)) if value == *before => (CheckResult::NotHappened, Finding::NotHappened),
        Ok((Some(value), result)) => (CheckResult::Happened(value), Finding::Happened { lookup: check.tool, result }),
    };
    runtime.journal.record(Event::Checked(CheckRecord { lookup, finding: recorded }));
    finding
}

/// Gives the check of a write, and the lookup that it comes to for this call.
fn check_of(runtime: &Runtime<'_>, write: &Invocation) -> Option<(WriteCheck, Invocation)> {
    let check =
        runtime.tools.spec(&write.name)?.metadata.check.clone().filter(|_| runtime.effect_of(write).may_write())?;
    let pass = |(to, from): (&String, &String)| Some((to.clone(), write.arguments.get(from)?.clone()));
    let arguments: Arguments = match runtime.tools.spec(&check.tool).filter(|_| check.arguments.is_empty()) {
        Some(lookup) => properties(&lookup.parameters).filter_map(|(name, _)| pass((name, name))).collect(),
        None => check.arguments.iter().filter_map(pass).collect(),
    };
    Some((check.clone(), Invocation { name: check.tool, arguments }))
}

/// Makes the lookup, or says why it gave nothing to go by.
async fn look_up(runtime: &Runtime<'_>, lookup: &Invocation) -> Result<String, String> {
    let spec = runtime.tools.spec(&lookup.name).ok_or("there is no such tool, or it is off")?;
    if runtime.effect_of(lookup) != Effect::Reads || spec.metadata.asks_first {
        return Err("that tool is not known to only read".into());
    }
    if runtime.injector.always_breaks(&lookup.name) {
        return Err("an injected fault breaks that tool".into());
    }
    let outcome = classifier::classified(runtime.call_unrecorded(lookup).await, Effect::Reads);
    outcome.map(|output| output.text).map_err(|error| clip(&error.cause(), 200))
}

fn value_at(result: &str, pointer: &str) -> Option<String> {
    let whole = serde_json::from_str(result).unwrap_or_else(|_| Value::from(result));
    let value = canonical(whole.pointer(pointer)?);
    let shown = clip(&value, MAX_VALUE_LENGTH);
    Some(if shown == value { value } else { format!("{shown} (hash {:x})", SipHasher13::new().hash(value.as_bytes())) })
}
