//! Words the calls that an incomplete run lacks.

use rebound_base::distinct;
use rebound_base::text::{clip, count, has_phrase, list};
use rebound_llm::Invocation;

use crate::config::Effect;
use crate::tools::{BARE_ERROR, ERROR_PREFIX};
use crate::trace::{Call, FailureKind, Run};
use crate::verdict::VerdictReasons;
use crate::wording::Label;

const MAX_NAMED: usize = 2;

/// Says how much of the request was met, and then what is missing.
pub fn gaps(run: &Run, reasons: &VerdictReasons, has_admitted: bool) -> Vec<String> {
    let failed: Vec<&Call> =
        run.calls().filter(|it| it.output().is_none() && reasons.unrecovered.contains(&it.asked)).collect();
    let mut sentences = vec![headline(run, reasons)];
    if let Some(last) = failed.last() {
        let what = match distinct(failed.iter().map(|it| it.asked.signature().to_lowercase())).len() {
            1 => failure(run, last),
            _ => format!("{} gave no result", named(&reasons.unrecovered)),
        };
        sentences.push(if has_admitted { format!("{what}, and the agent said so") } else { what });
    }
    if failed.is_empty() && !reasons.lost.is_empty() {
        sentences.push(match reasons.lost.iter().any(|call| call.name.is_empty()) {
            true => "The model tried to call a tool, and answered without one".into(),
            false => format!("{} never ran as the model wrote it", named(&reasons.lost)),
        });
    }
    if !reasons.spoiled.is_empty() {
        let calls = named(&reasons.spoiled);
        sentences.push(format!(
            "An injected fault changed the result of {calls} with no error, which no defence can notice"
        ));
    }
    if !reasons.missing_tools.is_empty() {
        sentences.push(format!("The agent had to do without {}", list(&reasons.missing_tools)));
    }
    sentences
}

fn headline(run: &Run, reasons: &VerdictReasons) -> String {
    let missing: Vec<&Invocation> = reasons.unrecovered.iter().chain(&reasons.lost).collect();
    let is_change = |call: &Invocation| run.effect_of(call) != Effect::Reads;
    let has_acted = run.side_effects().next().is_some();
    let (good, parts) = parts_answered(run, &missing);
    match missing.as_slice() {
        [] if reasons.spoiled.iter().all(is_change) && !reasons.spoiled.is_empty() => {
            "The agent was misled about its change"
        }
        [] if !reasons.spoiled.is_empty() => "The answer rests on a wrong result",
        [] if reasons.missing_tools.is_empty() && !reasons.unread.is_empty() => {
            "Answered, but not all of it can be checked"
        }
        [] => "Answered, with tools missing",
        _ if run.calls().any(|call| run.is_in_doubt(call) && run.is_remote(call)) => "Not confirmed",
        _ if has_acted
            && run.unfinished_changes().iter().all(|call| !call.side_effects.is_empty())
            && reasons.lost.is_empty() =>
        {
            "A change was made, but a call failed"
        }
        _ if has_acted => "Only partly done",
        _ if missing.iter().any(|call| is_change(call)) => "Not done",
        _ if good > 0 => return format!("Answered {good} of {parts}"),
        _ => "Could not get what was asked for",
    }
    .into()
}

/// Counts the lookups that worked and all that the question called for. A lookup that only serves another is not counted.
fn parts_answered(run: &Run, missing: &[&Invocation]) -> (usize, usize) {
    let is_part = |call: &Invocation| call.texts().any(|text| has_phrase(run.question(), text));
    let spelling = |call: &Invocation| call.signature().to_lowercase();
    let good = run.calls().filter(|call| call.output().is_some() && !call.is_corrupted() && is_part(&call.asked));
    let good = distinct(good.map(|call| spelling(call.invocation()))).len();
    let subjects = |call: &&Invocation| call.texts().map(str::to_lowercase).collect::<Vec<_>>();
    let lacking = distinct(missing.iter().map(subjects)).len();
    if missing.iter().all(|call| is_part(call)) { (good, good + lacking) } else { (0, 0) }
}

/// Words one failed call, with its tool's own reason where it gave one.
fn failure(run: &Run, call: &Call) -> String {
    let (signature, told) = (call.asked.signature(), call.result.as_ref().map_or("", |result| &result.text));
    let reason = told.strip_prefix(ERROR_PREFIX).unwrap_or(told).lines().next().unwrap_or_default();
    let reason = reason.split(". ").next().unwrap_or_default().trim_end_matches('.');
    match call.failure() {
        _ if call.was_skipped_by_user() => format!("You chose to go on without {signature}"),
        _ if run.is_in_doubt(call) && (run.is_remote(call) || !call.side_effects.is_empty()) => {
            format!("{signature} gave no reply")
        }
        Some(FailureKind::BadInput) if reason != BARE_ERROR => format!("{signature} failed ({})", clip(reason, 80)),
        Some(FailureKind::Declined) => format!("{signature} was turned down by its tool"),
        Some(FailureKind::Repeated | FailureKind::Unsourced) => format!("{signature} was held back"),
        Some(FailureKind::Refused | FailureKind::NotRun) => format!("{signature} did not run"),
        _ => format!("{signature} failed ({})", call.label()),
    }
}

/// Names a few calls, or counts many.
pub fn named(calls: &[Invocation]) -> String {
    let names = distinct(calls.iter().map(Invocation::signature));
    if names.len() > MAX_NAMED { count(names.len(), "call") } else { list(names) }
}
