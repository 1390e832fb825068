//! Words what a run has really changed.

use rebound_base::text::clip;
use serde_json::Value;

use super::Label;
use super::amounts::tidy;
use crate::trace::{Call, Change, CheckRecord, CheckResult, Delivery, FailureKind, Run, ToolSide};

/// Words one change to the state, with its place and its old and new values.
pub fn change(Change { path, before, after }: &Change) -> String {
    let (place, short) = (clip(&path.join(" › "), 120), |value: &Value| clip(&shown(value), 200));
    match (before, after) {
        (Some(before), Some(after)) => format!("{place}: {} → {}", short(before), short(after)),
        (None, Some(after)) => format!("{place}: added {}", short(after)),
        (_, None) => format!("{place}: removed"),
    }
}

/// Writes a value of the state as JSON, without the error that binary arithmetic leaves in a sum of money.
pub fn shown(value: &Value) -> String {
    value.as_f64().filter(|_| value.is_f64()).map_or_else(|| value.to_string(), |number| tidy(number).to_string())
}

/// Words what a write's check found, as a sentence.
pub fn check(CheckRecord { lookup, finding }: &CheckRecord) -> String {
    let lookup = lookup.signature();
    match finding {
        CheckResult::Before(value) => {
            format!("Before the write, {lookup} shows {}.", value.as_deref().unwrap_or("no value"))
        }
        CheckResult::Happened(value) => format!("{lookup} now shows {value}, so the write has happened."),
        CheckResult::NotHappened => format!("{lookup} shows no change, so the write has not happened."),
        CheckResult::Unknown(cause) => format!("{lookup} gives nothing to go by: {cause}."),
    }
}

/// Words what `rebound mcp` saw of a call, with a line for each time that it reached the server.
pub fn tool_side(ToolSide { deliveries, lookup }: &ToolSide) -> Vec<String> {
    let line = |delivery: &Delivery| match delivery {
        Delivery::Done(result) => format!("The server carried it out, and gave: {}", clip(result, 300)),
        Delivery::Refused(reason) => format!("The server turned it down: {}", clip(reason, 300)),
        Delivery::Unknown(cause) => format!("It was sent, and its outcome is unknown: {}", clip(cause, 300)),
    };
    let never = deliveries.is_empty().then(|| "It never reached the server.".into());
    let shown = lookup.iter().map(|it| format!("The agent was also shown the result of {}.", it.signature()));
    deliveries.iter().map(line).chain(never).chain(shown).collect()
}

/// Words what the defence Report what failed adds to the answer, with a sentence for each call.
pub fn notices(run: &Run) -> Vec<String> {
    let in_doubt = run.writes_in_doubt();
    let notice = |call: &Call| {
        let (signature, cause) = (call.asked.signature(), call.label());
        match call.failure() {
            _ if in_doubt.iter().any(|it| std::ptr::eq(*it, call)) => {
                format!("{signature} was not confirmed ({cause}). The agent cannot know whether it went through.")
            }
            _ if call.gave_no_outcome() && run.is_remote(call) => {
                format!("{signature} gave no result ({cause}), and was not made again. It may have gone through.")
            }
            _ if !call.side_effects.is_empty() => {
                format!("{signature} went through, although it then failed ({cause}).")
            }
            _ if call.gave_no_outcome() => format!("{signature} failed ({cause}), and was not made again."),
            Some(FailureKind::Refused) if call.was_skipped_by_user() => {
                format!("{signature} was not done: you refused it.")
            }
            _ => format!("{signature} was not done: it failed ({cause})."),
        }
    };
    run.reported_failures().into_iter().map(notice).collect()
}
