//! Sums up a run in counts and sentences that are taken from its trace alone.

use std::sync::Arc;

use rebound_base::distinct;
use rebound_base::text::{clip, count, list};

use super::Label;
use crate::config::ToolSpec;
use crate::defences::Defence;
use crate::trace::{
    AnswerProblems, Call, CallState, Contradiction, ContradictionKind, FailureKind, ForcedCallResult, Iteration,
    Origin, RejectionReason, ReplyKind, Run, RunStart, remembered,
};

/// Gives the line under an answer, which says what the last of `runs` rests on.
pub fn basis(runs: &[Arc<Run>]) -> String {
    let Some(run) = runs.last() else { return String::new() };
    let calls = |wanted: fn(&Call) -> bool| run.calls().filter(|call| wanted(call)).collect::<Vec<_>>();
    let fresh = calls(|call| call.succeeded() || call.stand_in().is_some());
    let cached = calls(|call| call.state() == CallState::Cached);
    // A failure that was made good is in the cards, and has no part in the answer.
    let failed: Vec<&Call> = run.unrecovered_calls().into_iter().filter(|call| call.has_failed()).collect();
    // A lookup that was repeated is still one result.
    let results = |calls: &[&Call]| distinct(calls.iter().map(|call| call.fingerprint())).len();
    let parts = [
        (results(&fresh), "result"),
        (results(&cached), "cached result"),
        (results(&calls(Call::is_supplied)), "supplied result"),
        (failed.len(), "failed call"),
    ];
    let parts: Vec<String> = parts.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(n, noun)).collect();
    if !parts.is_empty() {
        format!("Based on {}{}{}", list(parts), naming("Cached", &cached), naming("Failed", &failed))
    } else if remembered(runs).any(|earlier| earlier.calls().any(|call| call.output().is_some())) {
        "No tool was used for this answer; the model could see earlier results".into()
    } else {
        "No tool was used".into()
    }
}

/// Names the servers' tools that the last of `runs` has and the run before it lacked, and the other way round.
pub fn tool_changes(runs: &[Arc<Run>]) -> Vec<String> {
    let [.., before, run] = runs else { return Vec::new() };
    let only_in = |one: &Run, other: &Run| -> Vec<String> {
        let is_its_own = |tool: &&ToolSpec| {
            tool.metadata.server.is_some() && other.start.tools.iter().all(|it| it.name != tool.name)
        };
        one.start.tools.iter().filter(is_its_own).map(|tool| tool.name.clone()).collect()
    };
    let changes = [("New since the last run", only_in(run, before)), ("Gone since the last run", only_in(before, run))];
    let line = |(title, names): (&str, Vec<String>)| format!("{title}: {}.", clip(&list(names), 300));
    changes.into_iter().filter(|(_, names)| !names.is_empty()).map(line).collect()
}

/// Says in one line what a run was made with.
pub fn about(start: &RunStart) -> String {
    if start.origin == Origin::Imported {
        return format!("Imported from a transcript · {}", start.model.name);
    }
    if start.origin == Origin::Proxied {
        let number = start.scenario.policy.defences.len();
        let defences = if number == 0 { "no defences".into() } else { count(number, "defence") };
        return format!("Through the proxy, with {defences} · {} · seed {}", start.model.name, start.scenario.seed);
    }
    let model = if start.model.demo { "Demo model: scripted, not a language model" } else { &start.model.name };
    format!("{model} · {} · seed {} · {}", start.scenario.policy.name(), start.scenario.seed, data(start))
}

/// Says what Learn from failures has added to the run's tools, if anything.
pub fn notes_in_use(start: &RunStart) -> Option<String> {
    let in_use = || start.scenario.notes.iter().filter(|_| start.scenario.policy.has(Defence::LearnFromFailures));
    let by_tool = start.tools.iter().flat_map(|tool| in_use().filter(|note| note.tool == tool.name));
    let notes: Vec<String> = by_tool.map(|note| format!("{}: {}", note.tool, note.text)).collect();
    let (number, texts) = (count(notes.len(), "note"), clip(&notes.join(" "), 400));
    (!notes.is_empty()).then(|| format!("The model has {number} from earlier failures. {texts}"))
}

/// Says where the run's results come from.
fn data(start: &RunStart) -> &'static str {
    match (start.live_data, start.tools.iter().any(|tool| tool.metadata.server.is_some())) {
        (true, true) => "live data and MCP",
        (true, false) => "live data",
        (false, true) => "sample data and MCP",
        (false, false) => "sample data",
    }
}

fn naming(title: &str, calls: &[&Call]) -> String {
    const MAX_NAMED: usize = 4;
    let mut names = distinct(calls.iter().map(|call| call.signature()));
    if names.len() > MAX_NAMED {
        let others = names.split_off(MAX_NAMED - 1);
        names.push(count(others.len(), "other"));
    }
    if names.is_empty() { String::new() } else { format!(". {title}: {}", list(names)) }
}

/// Sums up an iteration in a few words, such as "3 calls · 1 failed · 1 cached", once something has come back.
pub fn headline(iteration: &Iteration) -> Option<String> {
    match iteration.reply_kind() {
        ReplyKind::NoReply => None,
        ReplyKind::Calls => Some(tally(&iteration.calls)),
        reply_kind => Some(reply_kind.label().into()),
    }
}

fn tally(calls: &[Call]) -> String {
    let mut parts = vec![count(calls.len(), "call")];
    let mut add = |word: &str, fits: &dyn Fn(&Call) -> bool| {
        let number = calls.iter().filter(|call| fits(call)).count();
        parts.extend((number > 0).then(|| format!("{number} {word}")));
    };
    let is_held = |call: &Call| matches!(call.failure(), Some(FailureKind::Repeated | FailureKind::Refused));
    add("failed", &|call| call.has_failed() && !is_held(call) && !call.was_skipped_by_user());
    add("not made", &|call| call.has_failed() && (is_held(call) || call.was_skipped_by_user()));
    add("tampered with", &Call::is_corrupted);
    for state in [
        CallState::Cached,
        CallState::Switched,
        CallState::Repaired,
        CallState::Supplied,
        CallState::CutShort,
        CallState::NotRun,
    ] {
        add(state.label(), &|call| call.state() == state);
    }
    parts.join(" · ")
}

/// Says what the model did once it had the results of iteration number `iteration`.
pub fn next_move(run: &Run, iteration: usize) -> String {
    let next = run.iterations.get(iteration + 1);
    let Some((next, reply)) = next.and_then(|next| Some((next, next.reply.as_ref()?))) else {
        return if run.outcome.is_some() { "Nothing: the run ended first." } else { "It has not replied yet." }.into();
    };
    match next.rejection.clone().or_else(|| RejectionReason::of(reply)) {
        Some(rejection) => format!("Its next reply was not accepted: {}.", rejection.label()),
        None if next.calls.is_empty() => "It wrote its answer.".into(),
        None => format!("It called {}.", list(next.calls.iter().take(8).map(|call| call.asked.signature()))),
    }
}

/// Words what is wrong with a draft, with a line for each contradiction and each other kind of problem.
pub fn problems(findings: &AnswerProblems) -> Vec<String> {
    let groups = [
        ("Not in any result", &findings.unsupported),
        ("Left out", &findings.ignored),
        ("Fits the question but was not tried", &findings.untried),
    ];
    let groups =
        groups.iter().filter(|(_, items)| !items.is_empty()).map(|(title, items)| format!("{title}: {}", list(*items)));
    findings.contradictions.iter().map(contradiction).chain(groups).collect()
}

fn contradiction(Contradiction { rule, claim, given, call }: &Contradiction) -> String {
    let call = call.signature();
    match rule {
        ContradictionKind::NearMiss => format!("Near miss: it says {claim}, and {call} gave {given}"),
        ContradictionKind::LostSign => format!("Wrong sign: it says {claim}, and {call} gave {given}"),
        ContradictionKind::FailedCall => {
            format!("A figure for a failed call: it says {claim}, and {call} gave nothing")
        }
    }
}

/// Says what came of asking the model for a call.
pub fn response(forced_call: &ForcedCallResult) -> String {
    match (&forced_call.call, &forced_call.response) {
        (Some(call), _) => format!("It chooses {}.", call.function.signature()),
        (None, Ok(_)) => "It makes no new call, so its reply stands.".into(),
        (None, Err(error)) => format!("The request fails ({}), so its reply stands.", error.kind.label()),
    }
}

/// Says how long the tool was still to be left alone, if the circuit breaker kept this call from it.
pub fn breaker_pause(call: &Call) -> Option<String> {
    let left = call.result.as_ref()?.breaker_ms?;
    Some(format!("tool left alone for another {} s", left.div_ceil(1000)))
}

/// Whether the model gets to see the result of a call in the last iteration of `run`.
pub(crate) fn reaches_model(run: &Run, call: &Call) -> bool {
    let is_handed_on = !call.has_failed() || call.was_skipped_by_user() || run.policy().has(Defence::ReturnErrors);
    run.is_external() || (is_handed_on && run.iterations.len() < run.policy().limits.cap as usize)
}
