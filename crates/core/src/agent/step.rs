//! What a run does next, decided from its recorded events and its policy alone.

use std::sync::Arc;

use rebound_llm::{Invocation, ModelErrorKind, Reply};

use super::Reader;
use crate::config::Defence;
use crate::defences::{ask_for_call, break_loops, check_answer, check_replies, digest};
use crate::faults::Dice;
use crate::trace::{Ending, Failure, Flaw, Invitation, Iteration, Note, Plan, Run};

#[derive(Debug, PartialEq)]
pub enum Step {
    BeginIteration(Plan),
    AskModel,
    CallTool(Invocation),
    Invite(Invitation),
    Reject(Flaw),
    Finish(Ending),
}

/// For the last of `runs`. `None` once it has ended.
pub fn next_step(runs: &[Arc<Run>], reader: &dyn Reader) -> Option<Step> {
    let run = runs.last().filter(|run| run.ending.is_none())?;
    let Some(last) = run.iterations.last() else { return Some(go_on(run, None)) };
    let has_failed_call = last.calls.iter().any(|call| call.has_failed() && !call.was_skipped_by_user());
    Some(match (&last.rejection, &last.reply, last.unfinished_call()) {
        _ if has_failed_call && !run.policy().has(Defence::ReturnErrors) => Step::Finish(Ending::Failed(Failure::Call)),
        (_, _, Some(call)) => Step::CallTool(call.asked.clone()),
        (Some(flaw), ..) if is_over_budget(run, flaw) => give_up(run, Ending::Failed(Failure::Reply(flaw.clone()))),
        (Some(Flaw::Answer(_)), ..) if is_stuck(run) => give_up(run, Ending::Capped),
        (Some(flaw), ..) => go_on(run, Some(flaw)),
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
        ModelErrorKind::UnparsedCall if run.policy().has(Defence::CheckReplies) => Step::Reject(Flaw::UnparsedCall),
        ModelErrorKind::Repeating if run.policy().has(Defence::CheckReplies) => Step::Reject(Flaw::Repeating),
        _ => give_up(run, Ending::Failed(Failure::Request(failed.error.clone()))),
    }
}

/// A reply with no calls to run is the answer, unless something is wrong with it.
fn judge(runs: &[Arc<Run>], reader: &dyn Reader, run: &Run, reply: &Reply) -> Step {
    let policy = run.policy();
    if !reply.calls.is_empty() && !reply.is_cut() {
        return Step::Reject(Flaw::UnofferedCall);
    }
    let flaw = policy.has(Defence::CheckReplies).then(|| check_replies::flaw(run, reply)).flatten();
    let is_unusable = flaw.is_some() || Flaw::of(reply).is_some();
    // A call needs another iteration after it, for the answer.
    let may_invite = run.iterations.len() + 1 < policy.limits.cap as usize
        && run.iterations.last().is_some_and(|last| last.plan.with_tools && last.invited.is_none());
    if may_invite
        && flaw == Some(Flaw::LeakedCall)
        && let Some(invitation) = ask_for_call::after_leaks(run, &reply.text())
    {
        return Step::Invite(invitation);
    }
    // In mid-chain, a reply that cannot be used says nothing, and the next call helps more than a correction.
    let draft = if is_unusable { String::new() } else { reply.text() };
    if may_invite
        && !(is_unusable && run.calls().next().is_none())
        && let Some(invitation) = ask_for_call::invitation(runs, reader, &draft)
    {
        return Step::Invite(invitation);
    }
    if let Some(flaw) = flaw {
        return Step::Reject(flaw);
    }
    if let Some(flaw) = Flaw::of(reply) {
        return give_up(run, Ending::Failed(Failure::Reply(flaw)));
    }
    match policy.has(Defence::CheckAnswer).then(|| check_answer::check(runs, &reply.text())).flatten() {
        Some(findings) => Step::Reject(Flaw::Answer(findings)),
        None => Step::Finish(Ending::Answered { iteration: run.iterations.len() - 1 }),
    }
}

/// Whether the last draft is the same as the one before, and nothing different is left to try.
fn is_stuck(run: &Run) -> bool {
    let [.., before, last] = run.iterations.as_slice() else { return false };
    last.repeats_draft_of(before) && (last.plan.from_digest || !run.policy().has(Defence::Digest))
}

fn is_over_budget(run: &Run, flaw: &Flaw) -> bool {
    let limits = run.policy().limits;
    let budget = if flaw.defence() == Defence::CheckAnswer { limits.redrafts } else { limits.corrections };
    let rejections = run.iterations.iter().filter_map(|iteration| iteration.rejection.as_ref());
    // A model that only ever calls tools is ended by the cap.
    *flaw != Flaw::UnofferedCall && rejections.filter(|it| it.defence() == flaw.defence()).count() > budget as usize
}

fn go_on(run: &Run, after: Option<&Flaw>) -> Step {
    if run.iterations.len() >= run.policy().limits.cap as usize {
        return give_up(run, Ending::Capped);
    }
    let seed = Dice(run.start.scenario.seed).model_seed(run.iterations.len());
    if let Some(note) = digest::note(run, after) {
        return Step::BeginIteration(Plan { with_tools: false, from_digest: true, seed, notes: vec![note] });
    }
    let with_tools = !break_loops::must_wrap_up(run);
    let note = match after {
        _ if !with_tools => Some(break_loops::wrap_up_note(run)),
        Some(flaw @ Flaw::Answer(_)) => Some(Note { defence: flaw.defence(), text: digest::request_for_answer(run) }),
        Some(flaw) => Some(Note { defence: flaw.defence(), text: check_replies::correction(run, flaw) }),
        None => digest::after_detour(run),
    };
    // A note that already ends the history is not said twice. The new seed is then the change, unless sampling is greedy.
    let unanswered = run.iterations.iter().rev().take_while(|iteration| iteration.calls.is_empty());
    let standing = unanswered
        .filter(|iteration| !iteration.plan.from_digest)
        .flat_map(|iteration| iteration.plan.notes.last())
        .next();
    let note = note.filter(|note| standing != Some(note) || run.start.model.temperature == 0.0);
    Step::BeginIteration(Plan { with_tools, from_digest: false, seed, notes: note.into_iter().collect() })
}

/// Ends the run with its best rejected draft, or `otherwise` if there is none.
fn give_up(run: &Run, otherwise: Ending) -> Step {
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
    Step::Finish(best.map_or(otherwise, |(iteration, _)| Ending::Answered { iteration }))
}
