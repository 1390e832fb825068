//! Describes one event in one line of plain words, and says where in the loop it happens.

use std::time::Duration;

use LoopStage::{Back, Model, Pipeline, Tool, User};
use rebound_base::text::{clip, count, list};
use rebound_base::time::format_duration;

use super::no_answer::explain;
use super::verdict::VerdictText;
use super::{Label, effects, summary};
use crate::faults::FaultKind;
use crate::trace::{Call, CallState, Choice, Conversation, Event, FailureKind, RejectionReason, Run, remembered};
use crate::verdict::VerdictReasons;

/// A part of the loop, as Present mode draws it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopStage {
    /// The user asks, decides or gets the outcome.
    User,
    /// The model is asked, or replies.
    Model,
    /// A reply or a call is being checked.
    Pipeline,
    /// A tool is at work.
    Tool,
    /// A result is on its way back to the model.
    Back,
}

/// What Present mode says about one event.
#[derive(Clone, Debug, PartialEq)]
pub struct Caption {
    /// The line itself.
    pub text: String,
    /// The part of the loop to highlight.
    pub stage: LoopStage,
    /// Whether something has gone wrong, so that the line is shown as trouble.
    pub is_trouble: bool,
}

fn calm(stage: LoopStage, text: String) -> Caption {
    Caption { text, stage, is_trouble: false }
}

fn troubled(stage: LoopStage, text: String) -> Caption {
    Caption { text, stage, is_trouble: true }
}

/// Gives the caption for the last event of `conversation`.
pub fn latest(conversation: &Conversation) -> Option<Caption> {
    let has_history = remembered(conversation.runs()).next().is_some();
    let run = conversation.runs().last()?;
    let caption = caption(run, &conversation.entries().last()?.event, has_history);
    Some(match VerdictReasons::of(conversation.runs()).filter(|reasons| reasons.has_answer) {
        Some(reasons) => Caption {
            text: format!("The loop ends. {}", VerdictText::of(run, &reasons).line()),
            is_trouble: !reasons.verdict().is_good(),
            ..caption
        },
        None => caption,
    })
}

fn caption(run: &Run, event: &Event, has_history: bool) -> Caption {
    let open_call = run.open_call();
    let signature = open_call.map(|call| call.asked.signature()).unwrap_or_default();
    match event {
        Event::RunStarted(_) => calm(User, format!("You ask: {}", clip(run.question(), 110))),
        Event::ModelAdapted(_) => {
            calm(Model, "The server wants its requests another way, so this one is sent again.".into())
        }
        Event::ToolsChanged(change) => troubled(Back, clip(&change.note, 160)),
        Event::IterationStarted(options) => {
            let text = match run.iterations.iter().rev().nth(1) {
                _ if options.from_digest => "The model starts afresh, with only the question and the results.",
                _ if !options.with_tools => {
                    "The tools are taken away, and the model is asked to answer with what it has."
                }
                Some(previous) if !options.notes.is_empty() && previous.rejection.is_none() => {
                    "The model gets the whole history again, with the results restated."
                }
                _ if !options.notes.is_empty() => "The model is told what was wrong, and asked again.",
                Some(previous) if previous.rejection.is_some() => {
                    "That reply is dropped, and the model is asked again."
                }
                Some(_) => "The model gets the whole history again, now with the results.",
                None if has_history => "The model gets the earlier messages, the new question and the list of tools.",
                None => "The model gets the question and the list of tools.",
            };
            calm(Model, text.into())
        }
        Event::CallReceived(_) => calm(Pipeline, format!("The agent sends {signature}.")),
        Event::RequestFailed(failed) => {
            let (label, faults) = (failed.error.kind.label(), injected(&failed.injected));
            troubled(Model, format!("The request fails: {label}{faults}.{}", retry(failed.retry_in_ms)))
        }
        Event::Replied { reply, injected: faults, .. } => {
            let text = match reply.calls.len() {
                0 if reply.text().is_empty() => "The model replies with nothing".into(),
                0 => "The model replies with text and no calls".into(),
                calls => format!("The model asks for {}", count(calls, "call")),
            };
            Caption { text: format!("{text}{}.", injected(faults)), stage: Model, is_trouble: !faults.is_empty() }
        }
        Event::ReplyRejected(RejectionReason::Answer(findings)) => troubled(
            Pipeline,
            format!("The draft fails its check. {}.", clip(&summary::problems(findings).join(". "), 90)),
        ),
        Event::ReplyRejected(rejection) => {
            troubled(Pipeline, format!("The reply is not accepted: {}.", rejection.label()))
        }
        Event::CallsSalvaged { calls, .. } => calm(
            Pipeline,
            format!("The text holds {}. That only reads, so it is run.", count(calls.len(), "whole call")),
        ),
        Event::CallForced(forced_call) => {
            calm(Model, format!("The model is asked for its next call. {}", summary::response(forced_call)))
        }
        Event::Struck(fault) => {
            let stage = if open_call.is_some() { Tool } else { Model };
            troubled(stage, format!("An injected fault strikes: {}.", fault.label()))
        }
        Event::CallStarted => calm(Pipeline, format!("{signature} is checked against its tool.")),
        Event::CallAmended(amended) => calm(Pipeline, format!("It will run as {}.", amended.signature())),
        Event::Acted(effect) => {
            let first = effect.changes.first().map(|change| format!(": {}", clip(&effects::change(change), 70)));
            calm(Tool, format!("{signature} acts{}.", first.unwrap_or_default()))
        }
        Event::AttemptFailed(attempt) => {
            troubled(Tool, format!("The tool fails: {}.{}", attempt.kind.label(), retry(attempt.retry_in_ms)))
        }
        Event::Relayed(side) => calm(Tool, clip(&effects::tool_side(side).join(" "), 140)),
        Event::Checked(check) => calm(Pipeline, clip(&effects::check(check), 140)),
        Event::Paused => troubled(User, format!("{signature} stays unavailable, so the run waits for you.")),
        Event::ConsentAsked => calm(User, format!("{signature} would change something, so it waits for you.")),
        Event::RepeatAsked => troubled(User, format!("{signature} may have happened already, so it waits for you.")),
        Event::Resumed(Choice::Allow) => calm(User, "You allow it.".into()),
        Event::Resumed(Choice::Refuse) => calm(User, "You refuse it.".into()),
        Event::Resumed(Choice::Retry) => calm(User, "You choose to try the tool again.".into()),
        Event::Resumed(Choice::Skip) => calm(User, "You choose to go on without it.".into()),
        Event::Resumed(Choice::Supply(_)) => calm(User, "You supply the result yourself.".into()),
        Event::CallFinished(_) => {
            let finished = run.calls().rfind(|call| call.result.is_some());
            finished.map_or(calm(Back, String::new()), |call| finished_call(run, call))
        }
        Event::RunEnded(_) => troubled(User, explain(run).map(|it| it.what_happened).unwrap_or_default()),
    }
}

fn finished_call(run: &Run, call: &Call) -> Caption {
    let signature = call.signature();
    // The faults of earlier attempts have had their own steps, and did nothing to a result that has arrived.
    let has_arrived = call.succeeded();
    let shown = call.injected().into_iter().filter(|it| !has_arrived || it.hook().corrupts_result().is_some());
    let faults = injected(&shown.collect::<Vec<_>>());
    let onward = if summary::reaches_model(run, call) { "goes back to the model" } else { "never reaches the model" };
    let was_kept_away = call.failure() == Some(FailureKind::Skipped);
    match call.state() {
        _ if call.is_confirmed() => {
            calm(Back, format!("{signature} is not sent again. The model is told that it went through."))
        }
        CallState::Waiting | CallState::Running | CallState::Paused | CallState::Ok => {
            calm(Tool, format!("The tool answers {signature}{faults}."))
        }
        CallState::Repaired => calm(Tool, format!("{signature} is repaired, and the tool answers.")),
        CallState::Supplied => calm(Back, format!("Your result {onward}.")),
        CallState::Switched => {
            let name = call.stand_in().map_or("", |stand_in| &stand_in.name);
            calm(Back, format!("The tool is down{faults}, so {name} answers in its place."))
        }
        CallState::Cached if was_kept_away => {
            calm(Back, format!("The circuit breaker skips {signature}. A cached value {onward}."))
        }
        CallState::Cached => calm(Back, format!("The tool is down{faults}. A cached value {onward}.")),
        CallState::NotRun => troubled(Pipeline, format!("{signature} never runs.")),
        CallState::CutShort => troubled(Pipeline, format!("{signature} is cut short{faults}.")),
        CallState::Failed(Some(FailureKind::Repeated | FailureKind::Refused)) => {
            calm(Back, format!("{signature} is {}. The reason {onward}.", call.label()))
        }
        CallState::Failed(_) if run.is_in_doubt(call) => {
            troubled(Back, format!("{signature} gives no result{faults}, and may have happened. The error {onward}."))
        }
        CallState::Failed(_) if was_kept_away => {
            troubled(Back, format!("The circuit breaker skips {signature}. The error {onward}."))
        }
        CallState::Failed(_) => {
            troubled(Back, format!("{signature} fails: {}{faults}. The error {onward}.", call.label()))
        }
    }
}

fn injected(faults: &[FaultKind]) -> String {
    let labels = list(faults.iter().map(|kind| kind.label()));
    if faults.is_empty() { String::new() } else { format!(" (injected: {labels})") }
}

fn retry(wait_ms: Option<u64>) -> String {
    let wait = wait_ms.map(Duration::from_millis);
    wait.map(|wait| format!(" It is tried again in {}.", format_duration(wait))).unwrap_or_default()
}
