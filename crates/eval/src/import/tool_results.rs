//! Matches another agent's results to its calls, and tells which of them report a failure.

use rebound_base::distinct;
use rebound_core::tools::{ToolRegistry, output};
use rebound_core::trace::{CallResult, FailureKind, Repair, Status};
use rebound_llm::{Invocation, ToolCall, ToolMessage};

/// Finds the result of `call`, which is one of `calls`: by its id, or else the next that is no other call's.
pub fn position_of_result<'a>(
    call: &ToolCall,
    calls: &[ToolCall],
    mut results: impl Iterator<Item = &'a ToolMessage> + Clone,
) -> Option<usize> {
    let is_unclaimed =
        |result: &ToolMessage| result.call_id.is_empty() || calls.iter().all(|it| it.id != result.call_id);
    let by_id = results.clone().position(|result| !call.id.is_empty() && result.call_id == call.id);
    by_id.or_else(|| {
        results.position(|result| is_unclaimed(result) && (result.tool.is_empty() || result.tool == call.function.name))
    })
}

/// Gives the failure that a result reports, if any. Most formats have no flag for an error, so its usual openings count too.
pub fn failure_in(result: &ToolMessage) -> Option<FailureKind> {
    let opening = result.text.trim_start().chars().take(300).collect::<String>().to_lowercase();
    let first_word = opening.split([' ', ':', '\n']).next().unwrap_or_default();
    let is_worded_so = first_word.ends_with("error") || first_word.ends_with("exception") || first_word == "traceback";
    if !(result.is_error || is_worded_so || output::into_result(result.text.clone().into()).is_err()) {
        return None;
    }
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| opening.contains(phrase));
    output::doubt_in(&result.text).or(Some(match () {
        () if says(&["rate limit", "too many requests"]) => FailureKind::RateLimited,
        () if says(&["service unavailable", "temporarily", "connection refused"]) => FailureKind::Unavailable,
        () => FailureKind::Declined,
    }))
}

/// Makes the result that another agent's tool gave for `call`.
pub fn external_result(
    call: Invocation,
    text: String,
    failure: Option<FailureKind>,
    repairs: Vec<Repair>,
) -> CallResult {
    let status = match failure {
        Some(_) => Status::Error,
        None if repairs.is_empty() => Status::Ok,
        None => Status::Repaired,
    };
    let (output, defences) = (failure.is_none().then(|| text.clone()), distinct(repairs.iter().map(|it| it.defence)));
    let checked = Some(call.clone());
    let mut result = CallResult { status, failure, text, output, checked, repairs, defences, ..CallResult::default() };
    result.take_fingerprint(&call, &ToolRegistry::default());
    result
}
