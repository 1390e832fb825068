//! Restates the results for a model that has lost its way: alone in a request, or at the end of a correction.

use rebound_base::text::{clip, fold};
use rebound_base::values::in_json::contents;
use rebound_base::values::is_name_of_id;

use super::{About, Concern, Hooks, Plan, mark_as_data};
use crate::checks::change_requests;
use crate::config::Effect;
use crate::tools::{CACHED_PREFIX, output};
use crate::trace::{Call, CallState, FailureKind, RejectionReason, Run};

/// How many characters all the results may take together.
const ROOM: usize = 12_000;
const LEAST_ROOM_EACH: usize = 300;
/// The text that stands between a call and its result.
pub const GAVE: &str = " gave: ";

const EXPLANATION: &str = "When a correction has failed, the model gets only the question and the results.";

/// The hooks of Answer from a digest.
pub struct Digest;

impl Hooks for Digest {
    fn about(&self) -> About {
        let about = About::new(Concern::WrongAnswer, "Answer from a digest", EXPLANATION);
        About { goes_first: true, works_in_proxy: true, ..about }
    }

    /// A model that sees its own calls tends to write more of them. So once a correction has failed, the next request
    /// holds only the question and the results. It offers no tools, so it waits while a change may still be to make,
    /// unless the model has already gone on to answer.
    fn plan(&self, run: &Run, rejection: Option<&RejectionReason>) -> Option<Plan> {
        let last = run.iterations.last().filter(|last| last.corrected_by().is_some())?;
        if change_requests::may_be_open(run) && !matches!(rejection, Some(RejectionReason::Answer(_))) {
            return None;
        }
        let mut since_first_call = run.iterations.iter().skip_while(|iteration| iteration.calls.is_empty());
        let was_corrected = since_first_call.any(|iteration| !iteration.options.notes.is_empty());
        // Calls in reply to a digest mean that the model did not take it for the results.
        let was_misread = rejection == Some(&RejectionReason::UnofferedCall) && last.options.from_digest;
        (was_corrected && !settled_calls(run).is_empty() && !was_misread).then(|| Plan::Digest(request_for_answer(run)))
    }

    /// A small model that was once told "no such thing" goes on saying so, even with the result in hand. So when a forced
    /// call gets past a refused one, the results are restated.
    fn note_request(&self, run: &Run) -> Option<String> {
        let last = run.iterations.last().filter(|it| it.forced_call.is_some())?;
        // A lone id is only a step on the way.
        let is_substance =
            |output: &str| contents(output).is_none_or(|json| !json.keys.iter().all(|key| is_name_of_id(key)));
        let got_past =
            last.calls.iter().filter_map(Call::output).any(is_substance) && run.calls().any(Call::was_refused);
        got_past.then(|| request_for_answer(run))
    }
}

/// Puts the results and the question last in the prompt, where a small model attends to them.
pub(super) fn request_for_answer(run: &Run) -> String {
    let (calls, question) = (settled_calls(run), clip(run.question(), 400));
    if calls.is_empty() {
        return format!("Answer in plain sentences, and say what you could not find out. The question was: {question}");
    }
    let room = (ROOM / calls.len()).max(LEAST_ROOM_EACH);
    let mut results: String = calls.iter().map(|call| format!("- {}\n", restated(run, call, room))).collect();
    if calls.iter().any(|call| call.is_fenced()) {
        results += &format!("{}\n", mark_as_data::WARNING);
    }
    format!(
        "These are the results:\n{results}Using them, with their values unchanged, answer in plain sentences: {question}"
    )
}

fn restated(run: &Run, call: &Call, room: usize) -> String {
    let (invocation, subject) = (call.invocation(), run.subject_of(call.invocation()));
    let Some(whole) = call.output() else {
        return match call.failure() {
            _ if run.is_in_doubt(call) && run.policy().guards_writes() => {
                format!("{} for {subject} gave no reply, so it may or may not have happened.", invocation.name)
            }
            Some(FailureKind::Refused) => format!("The user refused {} for {subject}.", invocation.name),
            Some(FailureKind::BadInput) => format!("Sorry, there is no data for {subject}."),
            Some(FailureKind::Declined) => format!("Sorry, {} reported a failure for {subject}.", invocation.name),
            _ => format!("Sorry, {} is unavailable for {subject}.", invocation.name),
        };
    };
    let flag = if call.state() == CallState::Cached { CACHED_PREFIX } else { "" };
    let kept = output::shorten(whole, room);
    let left_out = kept.left_out.map(|left_out| format!(" (Left out: {left_out}.)")).unwrap_or_default();
    // It is not written as a call, which a small model would copy.
    format!("{} for {subject}{GAVE}{flag}{}{left_out}", invocation.name, kept.text)
}

/// Lists each distinct result, and each failure that was not made good.
fn settled_calls(run: &Run) -> Vec<&Call> {
    let unrecovered = run.unrecovered_calls();
    let is_settled = |call: &&Call| {
        call.output().is_some()
            || (unrecovered.iter().any(|failed| std::ptr::eq(*failed, *call)) && !was_a_detour(run, call))
    };
    let mut settled: Vec<&Call> = Vec::new();
    for call in run.calls().filter(|call| call.reached_tool() && !run.remembers(call)).filter(is_settled) {
        match settled.iter_mut().find(|earlier| earlier.fingerprint() == call.fingerprint()) {
            Some(earlier) if call.output().is_some() => *earlier = call,
            Some(_) => {}
            None => settled.push(call),
        }
    }
    settled
}

/// Whether this is a refused lookup that says nothing about the question, and would only make a small model apologise: its subject was
/// made up, or another tool knew it.
fn was_a_detour(run: &Run, failed: &Call) -> bool {
    let only_reads = run.metadata_of(failed.invocation()).is_some_and(|metadata| metadata.effect == Effect::Reads);
    let good: Vec<&Call> = run.calls().filter(|call| call.output().is_some()).collect();
    let is_known_elsewhere =
        |text: &str| good.iter().any(|call| call.invocation().texts().any(|it| fold(it) == fold(text)));
    let is_made_up = |text: &str| {
        let mut sources = good.iter().filter_map(|call| call.output()).chain([run.question()]);
        !sources.any(|source| fold(source).contains(&fold(text)))
    };
    let subjects: Vec<&str> = failed.invocation().texts().collect();
    let is_beside_the_point = matches!(subjects.as_slice(), [only] if is_known_elsewhere(only) || is_made_up(only));
    only_reads && failed.was_refused() && !good.is_empty() && is_beside_the_point
}
