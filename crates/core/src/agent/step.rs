//! What a run does next, decided from its recorded events and its policy alone.

use std::sync::Arc;

use rebound_llm::{Invocation, ModelErrorKind, Reply};

use super::CallPlanner;
use crate::config::Defence;
use crate::defences::{ask_for_call, break_loops, check_answer, check_replies, digest};
use crate::faults::KeyedRng;
use crate::trace::{Failure, ForcedCallRequest, Iteration, Note, Outcome, RejectionReason, RequestOptions, Run};

#[derive(Debug, PartialEq)]
pub enum Step {
    BeginIteration(RequestOptions),
    AskModel,
    CallTool(Invocation),
    ForceCall(ForcedCallRequest),
    Reject(RejectionReason),
    Finish(Outcome),
}

/// For the last of `runs`. `None` once it has ended.
pub fn next_step(runs: &[Arc<Run>], reader: &dyn CallPlanner) -> Option<Step> {
    let run = runs.last().filter(|run| run.ending.is_none())?;
    let Some(last) = run.iterations.last() else { return Some(go_on(run, None)) };
    let has_failed_call = last.calls.iter().any(|call| call.has_failed() && !call.was_skipped_by_user());
    Some(match (&last.rejection, &last.reply, last.unfinished_call()) {
        _ if has_failed_call && !run.policy().has(Defence::ReturnErrors) => {
            Step::Finish(Outcome::Failed(Failure::Call))
        }
        (_, _, Some(call)) => Step::CallTool(call.asked.clone()),
        (Some(rejection), ..) if is_over_budget(run, rejection) => {
            give_up(run, Outcome::Failed(Failure::Reply(rejection.clone())))
        }
        (Some(RejectionReason::Answer(_)), ..) if is_stuck(run) => give_up(run, Outcome::Capped),
        (Some(rejection), ..) => go_on(run, Some(rejection)),
        (None, None, _) => without_reply(run, last),
        (None, Some(reply), _) if last.calls.is_empty() => judge(runs, reader, run, reply),
        (None, Some(_), _) => go_on(run, None),
    })
}

fn without_reply(run: &Run, iteration: &Iteration) -> Step {
    let last = iteration.failed_requests.last().map(|(_, failed)| failed);
    let Some(failed) = last.filter(|failed| failed.retry_in_ms.is_none()) else { return Step::AskModel };
    // The model's own mistakes. The same request, with the same seed, would fail the same way.
    match failed.error.kind {
        ModelErrorKind::UnparsedCall if run.policy().has(Defence::CheckReplies) => {
            Step::Reject(RejectionReason::UnparsedCall)
        }
        ModelErrorKind::Repeating if run.policy().has(Defence::CheckReplies) => {
            Step::Reject(RejectionReason::Repeating)
        }
        _ => give_up(run, Outcome::Failed(Failure::Request(failed.error.clone()))),
    }
}

/// A reply with no calls to run is the answer, unless something is wrong with it.
fn judge(runs: &[Arc<Run>], reader: &dyn CallPlanner, run: &Run, reply: &Reply) -> Step {
    let policy = run.policy();
    if !reply.calls.is_empty() && !reply.is_cut() {
        return Step::Reject(RejectionReason::UnofferedCall);
    }
    let rejection = policy.has(Defence::CheckReplies).then(|| check_replies::rejection(run, reply)).flatten();
    let is_unusable = rejection.is_some() || RejectionReason::of(reply).is_some();
    // A call needs another iteration after it, for the answer.
    let may_invite = run.iterations.len() + 1 < policy.limits.cap as usize
        && run.iterations.last().is_some_and(|last| last.options.with_tools && last.forced_call.is_none());
    if may_invite
        && rejection == Some(RejectionReason::LeakedCall)
        && let Some(forced_request) = ask_for_call::after_leaks(run, &reply.text())
    {
        return Step::ForceCall(forced_request);
    }
    // In mid-chain, a reply that cannot be used says nothing, and the next call helps more than a correction.
    let draft = if is_unusable { String::new() } else { reply.text() };
    if may_invite
        && !(is_unusable && run.calls().next().is_none())
        && let Some(forced_request) = ask_for_call::forced_request(runs, reader, &draft)
    {
        return Step::ForceCall(forced_request);
    }
    if let Some(rejection) = rejection {
        return Step::Reject(rejection);
    }
    if let Some(rejection) = RejectionReason::of(reply) {
        return give_up(run, Outcome::Failed(Failure::Reply(rejection)));
    }
    match policy.has(Defence::CheckAnswer).then(|| check_answer::check(runs, &reply.text())).flatten() {
        Some(findings) => Step::Reject(RejectionReason::Answer(findings)),
        None => Step::Finish(Outcome::Answered { iteration: run.iterations.len() - 1 }),
    }
}

/// Whether the last draft is the same as the one before, and nothing different is left to try.
fn is_stuck(run: &Run) -> bool {
    let [.., before, last] = run.iterations.as_slice() else { return false };
    last.repeats_draft_of(before) && (last.options.from_digest || !run.policy().has(Defence::Digest))
}

fn is_over_budget(run: &Run, rejection: &RejectionReason) -> bool {
    let limits = run.policy().limits;
    let budget = if rejection.defence() == Defence::CheckAnswer { limits.redrafts } else { limits.corrections };
    let rejections = run.iterations.iter().filter_map(|iteration| iteration.rejection.as_ref());
    // A model that only ever calls tools is ended by the cap.
    *rejection != RejectionReason::UnofferedCall
        && rejections.filter(|it| it.defence() == rejection.defence()).count() > budget as usize
}

fn go_on(run: &Run, after: Option<&RejectionReason>) -> Step {
    if run.iterations.len() >= run.policy().limits.cap as usize {
        return give_up(run, Outcome::Capped);
    }
    let seed = KeyedRng(run.start.scenario.seed).model_seed(run.iterations.len());
    if let Some(note) = digest::note(run, after) {
        return Step::BeginIteration(RequestOptions { with_tools: false, from_digest: true, seed, notes: vec![note] });
    }
    let with_tools = !break_loops::must_wrap_up(run);
    let note = match after {
        _ if !with_tools => Some(break_loops::wrap_up_note(run)),
        Some(rejection @ RejectionReason::Answer(_)) => {
            Some(Note { defence: rejection.defence(), text: digest::request_for_answer(run) })
        }
        Some(rejection) => Some(Note { defence: rejection.defence(), text: check_replies::correction(run, rejection) }),
        None => digest::after_detour(run),
    };
    // A note that already ends the history is not said twice. The new seed is then the change, unless sampling is greedy.
    let unanswered = run.iterations.iter().rev().take_while(|iteration| iteration.calls.is_empty());
    let standing = unanswered
        .filter(|iteration| !iteration.options.from_digest)
        .flat_map(|iteration| iteration.options.notes.last())
        .next();
    let note = note.filter(|note| standing != Some(note) || run.start.model.temperature == 0.0);
    Step::BeginIteration(RequestOptions { with_tools, from_digest: false, seed, notes: note.into_iter().collect() })
}

/// Ends the run with its best rejected draft, or `otherwise` if there is none.
fn give_up(run: &Run, otherwise: Outcome) -> Step {
    let last_calls = run.iterations.iter().rposition(|iteration| !iteration.calls.is_empty());
    let drafts = run
        .iterations
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(position, iteration)| Some((position, iteration.findings()?)));
    // A draft written with all the results in hand beats one written before, and one that uses them beats one that says nothing.
    let best = drafts
        .min_by_key(|(position, findings)| (Some(*position) < last_calls, findings.ignored.len(), findings.count()));
    Step::Finish(best.map_or(otherwise, |(iteration, _)| Outcome::Answered { iteration }))
}
