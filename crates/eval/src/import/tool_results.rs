//! Matches another agent's results to its calls, and makes them into results of a trace.

use rebound_base::distinct;
use rebound_core::tools::{ReportedFailure, ToolRegistry};
use rebound_core::trace::{CallResult, KnownFrom, Repair, Status};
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

/// Makes the result that another agent's tool gave for `call`.
pub fn external_result(
    call: Invocation,
    text: String,
    failure: Option<ReportedFailure>,
    repairs: Vec<Repair>,
) -> CallResult {
    let status = match failure {
        Some(_) => Status::Error,
        None if repairs.is_empty() => Status::Ok,
        None => Status::Repaired,
    };
    let (output, defences) = (failure.is_none().then(|| text.clone()), distinct(repairs.iter().map(|it| it.defence)));
    let known_from = if failure.is_some_and(|it| it.is_guessed) { KnownFrom::Guess } else { KnownFrom::Tool };
    let (failure, checked) = (failure.map(|it| it.kind), Some(call.clone()));
    let mut result =
        CallResult { status, failure, known_from, text, output, checked, repairs, defences, ..CallResult::default() };
    result.take_fingerprint(&call, &ToolRegistry::default());
    result
}
