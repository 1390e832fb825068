//! What a run amounts to, in counts and sentences taken from its trace alone.

use std::sync::Arc;
use std::time::Duration;

use super::{Call, Ending, Failure, Findings, Flaw, Iteration, Plan, Reply, Run, Status, history};
use crate::base::distinct;
use crate::base::text::{count, list};
use crate::scenario::{Defence, FaultKind};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub iterations: usize,
    /// Model requests, failed ones included.
    pub requests: usize,
    /// Prompt and reply tokens.
    pub tokens: u64,
    pub time: Duration,
}

pub fn cost(run: &Run) -> Cost {
    let replies = || run.iterations.iter().filter_map(|iteration| iteration.reply.as_ref());
    Cost {
        iterations: run.iterations.len(),
        requests: replies().count() + run.iterations.iter().map(|it| it.failed_requests.len()).sum::<usize>(),
        tokens: replies().map(Reply::tokens).sum(),
        time: run.duration(),
    }
}

/// The line under an answer: what the last of `runs` rests on.
pub fn basis(runs: &[Arc<Run>]) -> String {
    let Some(run) = runs.last() else { return String::new() };
    let calls = |wanted: fn(&Call) -> bool| run.calls().filter(|call| wanted(call)).collect::<Vec<_>>();
    let fresh = calls(|call| matches!(call.status(), Some(Status::Ok | Status::Repaired)));
    let cached = calls(|call| call.status() == Some(Status::Degraded) && !call.is_supplied());
    let failed = calls(|call| call.status() == Some(Status::Error));
    // A lookup that was repeated is still one result.
    let results = |calls: &[&Call]| distinct(calls.iter().map(|call| call.key())).len();
    let parts = [
        (results(&fresh), "result"),
        (results(&cached), "cached result"),
        (results(&calls(Call::is_supplied)), "supplied result"),
        (failed.len(), "failed call"),
    ];
    let parts: Vec<String> = parts.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(n, noun)).collect();
    if !parts.is_empty() {
        format!("Based on {}{}{}", list(parts), naming("Cached", &cached), naming("Failed", &failed))
    } else if history::remembered(runs).any(|earlier| earlier.calls().any(|call| call.output().is_some())) {
        "No tool was used for this answer; the model could see earlier results".into()
    } else {
        "No tool was used".into()
    }
}

fn naming(title: &str, calls: &[&Call]) -> String {
    const MOST_NAMED: usize = 4;
    let mut names = distinct(calls.iter().map(|call| call.signature()));
    if names.len() > MOST_NAMED {
        let others = names.split_off(MOST_NAMED - 1);
        names.push(count(others.len(), "other"));
    }
    if names.is_empty() { String::new() } else { format!(". {title}: {}", list(names)) }
}

/// An iteration in a few words, such as "3 calls · 1 failed · 1 cached". `None` before anything has come back.
pub fn headline(iteration: &Iteration) -> Option<String> {
    if let Some(flaw) = &iteration.rejection {
        return Some(flaw.label().into());
    }
    let Some(reply) = &iteration.reply else {
        return iteration.failed_requests.last().map(|(_, failed)| failed.error.kind.label().into());
    };
    if iteration.calls.is_empty() {
        return Some(reply.defect().map_or("answer", |flaw| flaw.label()).into());
    }
    let tally = |word: &str, wanted: &dyn Fn(&Call) -> bool| {
        let number = iteration.calls.iter().filter(|call| wanted(call)).count();
        (number > 0).then(|| format!("{number} {word}"))
    };
    let failed = tally("failed", &|call| call.status() == Some(Status::Error));
    let others = ["cached", "repaired", "from you"].map(|label| tally(label, &|call| call.label() == label));
    let parts = [Some(count(iteration.calls.len(), "call")), failed].into_iter().chain(others).flatten();
    Some(parts.collect::<Vec<_>>().join(" · "))
}

/// The faults and defences that touched an iteration's request or reply. Its calls carry their own.
pub fn marks(iteration: &Iteration) -> (Vec<FaultKind>, Vec<Defence>) {
    let failed = || iteration.failed_requests.iter().map(|(_, failed)| failed);
    let injected = failed().flat_map(|it| &it.injected).chain(&iteration.injected).copied();
    let retried = failed().any(|it| it.retry_in_ms.is_some()).then_some(Defence::Retry);
    let wrapped_up = {
        let Plan { with_tools, from_digest, notes, .. } = &iteration.plan;
        (!with_tools && (!from_digest || notes.iter().any(|note| note.defence == Defence::BreakLoops)))
            .then_some(Defence::BreakLoops)
    };
    let rejected = iteration.rejection.as_ref().map(Flaw::defence);
    (distinct(injected), distinct([retried, wrapped_up, rejected].into_iter().flatten()))
}

/// Every fault and defence that touched the run.
pub fn all_marks(run: &Run) -> (Vec<FaultKind>, Vec<Defence>) {
    let (mut injected, mut defences) = (Vec::new(), Vec::new());
    for (iteration_faults, iteration_defences) in run.iterations.iter().map(|iteration| marks(iteration)) {
        injected.extend(iteration_faults);
        defences.extend(iteration_defences);
    }
    for result in run.calls().filter_map(|call| call.result.as_ref()) {
        injected.extend(&result.injected);
        defences.extend(&result.defences);
    }
    (distinct(injected), distinct(defences))
}

/// What the model did once it had the results of iteration number `iteration`.
pub fn next_move(run: &Run, iteration: usize) -> String {
    let next = run.iterations.get(iteration + 1);
    let Some((next, reply)) = next.and_then(|next| Some((next, next.reply.as_ref()?))) else {
        return if run.ending.is_some() { "Nothing: the run ended first." } else { "It has not replied yet." }.into();
    };
    match next.rejection.clone().or_else(|| reply.defect()) {
        Some(flaw) => format!("Its next reply was not accepted: {}.", flaw.label()),
        None if next.calls.is_empty() => "It wrote its answer.".into(),
        None => format!("It called {}.", list(next.calls.iter().take(8).map(|call| call.asked.signature()))),
    }
}

pub fn problems(findings: &Findings) -> Vec<String> {
    let groups = [
        ("Not in any result", &findings.unsupported),
        ("Left out", &findings.ignored),
        ("Fits the question but was not tried", &findings.untried),
    ];
    groups
        .iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(title, items)| format!("{title}: {}", list(*items)))
        .collect()
}

/// Why a run has no answer.
pub struct Explanation {
    pub what_happened: String,
    pub what_to_try: &'static str,
}

pub fn explain(run: &Run) -> Option<Explanation> {
    let (what_happened, what_to_try) = match run.ending.as_ref()? {
        Ending::Answered { .. } => return None,
        Ending::Capped => (
            format!("The run reached its cap of {} without an answer.", count(run.iterations.len(), "iteration")),
            "Look in the cards for a call that repeats. Then ask for less at once, turn on Break loops in the Lab, \
             or raise the cap in Settings.",
        ),
        Ending::Stopped { .. } => ("You stopped this run.".into(), ""),
        Ending::Interrupted => ("The page was closed or reloaded before this run ended.".into(), ""),
        Ending::Failed(Failure::Request(error)) => (error.to_string(), error.kind.advice()),
        Ending::Failed(Failure::Call) => (
            "A call failed, and the model was never told.".into(),
            "Turn on Return errors in the Lab, so that the model gets a chance to recover.",
        ),
        Ending::Failed(Failure::Reply(Flaw::Cut)) => (
            "The reply hit the token limit and was cut off, so none of it was used.".into(),
            "Raise the longest reply in Settings, or turn thinking off.",
        ),
        Ending::Failed(Failure::Reply(flaw)) => (
            format!("The model gave no usable reply: {}.", flaw.label()),
            if run.policy().has(Defence::CheckReplies) {
                "Corrections did not help. Reword the question, or try another model."
            } else {
                "Turn on Check replies in the Lab, so that the model is asked to correct itself."
            },
        ),
    };
    Some(Explanation { what_happened, what_to_try })
}
