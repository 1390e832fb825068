//! Decides what a run does next, from its recorded events and its policy alone.

use std::sync::Arc;

use rebound_llm::{Invocation, Reply};

use crate::defences::{Defence, ForcedCall, Plan};
use crate::faults::KeyedRng;
use crate::trace::{Failure, ForcedCallRequest, Iteration, Note, Outcome, RejectionReason, RequestOptions, Run};

/// One thing for the loop to do.
#[derive(Debug, PartialEq)]
pub enum Step {
    /// Start an iteration whose request has these options.
    BeginIteration(RequestOptions),
    /// Send the request of the iteration that is open.
    AskModel,
    /// Have this call run.
    CallTool(Invocation),
    /// Ask the model for a call or "none".
    ForceCall(ForcedCallRequest),
    /// Take these calls, which the last reply wrote as text, for its own.
    Salvage(Defence, Vec<Invocation>),
    /// Reject the last reply.
    Reject(RejectionReason),
    /// End the run.
    Finish(Outcome),
}

/// Gives the next step of the last of `runs`, or `None` once that has ended.
pub fn next_step(runs: &[Arc<Run>]) -> Option<Step> {
    let run = runs.last().filter(|run| run.outcome.is_none())?;
    let Some(last) = run.iterations.last() else { return Some(go_on(run, None)) };
    let has_failed_call = last.calls.iter().any(|call| call.has_failed() && !call.was_skipped_by_user());
    Some(match (&last.rejection, &last.reply, last.unfinished_call()) {
        _ if has_failed_call && run.policy().returning_errors().is_none() => {
            Step::Finish(Outcome::Failed(Failure::Call))
        }
        (_, _, Some(call)) => Step::CallTool(call.asked.clone()),
        (Some(rejection), ..) => after_rejection(run, rejection),
        (None, None, _) => without_reply(run, last),
        (None, Some(reply), _) if last.calls.is_empty() => judge(runs, run, reply),
        (None, Some(_), _) => go_on(run, None),
    })
}

fn after_rejection(run: &Run, rejection: &RejectionReason) -> Step {
    let all = run.iterations.iter().filter_map(|iteration| iteration.rejection.as_ref());
    let rejections = all.filter(|it| it.defence() == rejection.defence()).count();
    let outcome = rejection.defence().hooks().give_up(run, rejection, rejections);
    outcome.map_or_else(|| go_on(run, Some(rejection)), |outcome| give_up(run, outcome))
}

fn without_reply(run: &Run, iteration: &Iteration) -> Step {
    let last = iteration.failed_requests.last().map(|(_, failed)| failed);
    let Some(failed) = last.filter(|failed| failed.retry_in_ms.is_none()) else { return Step::AskModel };
    match run.policy().first(|hooks| hooks.check_reply(run, Err(&failed.error))) {
        Some((_, rejection)) => Step::Reject(rejection),
        None => give_up(run, Outcome::Failed(Failure::Request(failed.error.clone()))),
    }
}

/// Decides about a reply with no calls to run. It is the answer, unless something is wrong with it.
fn judge(runs: &[Arc<Run>], run: &Run, reply: &Reply) -> Step {
    if !reply.calls.is_empty() && !reply.is_cut() {
        return Step::Reject(RejectionReason::UnofferedCall);
    }
    if reply.is_beyond_correction() {
        return Step::Finish(Outcome::Answered { iteration: run.iterations.len() - 1 });
    }
    let rejection = run.policy().first(|hooks| hooks.check_reply(run, Ok(reply))).map(|(_, rejection)| rejection);
    // A call needs another iteration after it, for the answer.
    let last = run.iterations.last().filter(|_| run.iterations.len() + 1 < run.iteration_cap());
    let may_add_calls = last.is_some_and(|last| last.options.with_tools && last.forced_call.is_none());
    let salvaged = || run.policy().first(|hooks| hooks.salvage_calls(run, rejection.as_ref()?, &reply.text()));
    if let Some((defence, calls)) = may_add_calls.then(salvaged).flatten() {
        return Step::Salvage(defence, calls);
    }
    if may_add_calls && let Some(request) = forced_call(runs, reply, rejection.as_ref()) {
        return Step::ForceCall(request);
    }
    match (rejection, RejectionReason::of(reply)) {
        (Some(rejection), _) => Step::Reject(rejection),
        (None, Some(defect)) => give_up(run, Outcome::Failed(Failure::Reply(defect))),
        (None, None) => match run.policy().first(|hooks| hooks.check_answer(runs, &reply.text())) {
            Some((_, rejection)) => Step::Reject(rejection),
            None => Step::Finish(Outcome::Answered { iteration: run.iterations.len() - 1 }),
        },
    }
}

fn forced_call(runs: &[Arc<Run>], reply: &Reply, rejection: Option<&RejectionReason>) -> Option<ForcedCallRequest> {
    let run = runs.last()?;
    let (text, is_usable) = (reply.text(), rejection.is_none() && RejectionReason::of(reply).is_none());
    // In mid-chain, a reply that cannot be used says nothing, and the next call helps more than a correction.
    let draft = if is_usable { Some(text.as_str()) } else { run.calls().next().map(|_| "") };
    let instead = run.policy().first(|hooks| hooks.force_call_instead(run, rejection?, &text));
    let (defence, ForcedCall { text, tools, format }) =
        instead.or_else(|| run.policy().first(|hooks| hooks.force_call(runs, draft?)))?;
    Some(ForcedCallRequest { note: Note { defence, text }, tools, format })
}

/// Begins the next iteration, unless the run has reached its cap. `rejection` is that of the last reply.
fn go_on(run: &Run, rejection: Option<&RejectionReason>) -> Step {
    if run.iterations.len() >= run.iteration_cap() {
        return give_up(run, Outcome::Capped);
    }
    let seed = KeyedRng(run.start.scenario.seed).model_seed(run.iterations.len());
    let (with_tools, note) = match (run.policy().first(|hooks| hooks.plan(run, rejection)), rejection) {
        (Some((defence, Plan::Digest(text))), _) => {
            let defence = run.iterations.last().and_then(|last| last.corrected_by()).unwrap_or(defence);
            let notes = vec![Note { defence, text }];
            return Step::BeginIteration(RequestOptions { with_tools: false, from_digest: true, seed, notes });
        }
        (Some((defence, Plan::WrapUp(text))), _) => (false, Some((defence, text))),
        (None, Some(it)) => (true, it.defence().hooks().correct(run, it).map(|text| (it.defence(), text))),
        (None, None) => (true, run.policy().first(|hooks| hooks.note_request(run))),
    };
    // A note that already ends the history is not said twice. The new seed is then the change, unless sampling is greedy.
    let unanswered = run.iterations.iter().rev().take_while(|iteration| iteration.calls.is_empty());
    let standing = unanswered.filter(|it| !it.options.from_digest).find_map(|it| it.options.notes.last());
    let note = note.map(|(defence, text)| Note { defence, text });
    let notes = note.filter(|note| standing != Some(note) || run.start.model.temperature == 0.0).into_iter().collect();
    Step::BeginIteration(RequestOptions { with_tools, from_digest: false, seed, notes })
}

/// Ends the run with its best rejected draft, or `otherwise` if there is none.
fn give_up(run: &Run, otherwise: Outcome) -> Step {
    let last_calls = run.iterations.iter().rposition(|iteration| !iteration.calls.is_empty());
    let newest_first = run.iterations.iter().enumerate().rev();
    let drafts = newest_first.filter_map(|(position, iteration)| Some((position, iteration.findings()?)));
    // A draft written with all the results in hand beats one written before, and one that uses them beats one that says nothing.
    let best = drafts
        .min_by_key(|(position, findings)| (Some(*position) < last_calls, findings.ignored.len(), findings.count()));
    Step::Finish(best.map_or(otherwise, |(iteration, _)| Outcome::Answered { iteration }))
}
