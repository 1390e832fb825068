//! One event in one line of plain words, and where in the loop it happens.

use std::time::Duration;

use super::ending::explain;
use super::{Label, summary};
use crate::base::text::{clip, count, list};
use crate::base::time::spoken;
use crate::scenario::{Defence, FaultKind};
use crate::trace::{Call, Choice, Event, FailureKind, Flaw, Run, Status};

/// A part of the loop, as Present mode draws it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Station {
    User,
    Model,
    Dispatcher,
    Tool,
    /// A result on its way back to the model.
    Back,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Caption {
    pub text: String,
    pub station: Station,
    pub trouble: bool,
}

impl Caption {
    fn calm(station: Station, text: String) -> Self {
        Self { text, station, trouble: false }
    }

    fn troubled(station: Station, text: String) -> Self {
        Self { text, station, trouble: true }
    }
}

/// `run` is the state just after `event`.
pub fn caption(run: &Run, event: &Event) -> Caption {
    let open_call = run.iterations.last().and_then(|iteration| iteration.unfinished_call());
    let signature = open_call.map(|call| call.asked.signature()).unwrap_or_default();
    match event {
        Event::RunStarted(_) => Caption::calm(Station::User, format!("You ask: {}", clip(run.question(), 110))),
        Event::IterationStarted(plan) => {
            let text = match run.iterations.iter().rev().nth(1) {
                _ if plan.from_digest => "The model starts afresh, with only the question and the results.",
                _ if !plan.with_tools => "The tools are taken away, and the model is asked to answer with what it has.",
                _ if !plan.notes.is_empty() => "The model is told what was wrong, and asked again.",
                Some(previous) if previous.rejection.is_some() => {
                    "That reply is dropped, and the model is asked again."
                }
                Some(_) => "The model gets the whole history again, now with the results.",
                None => "The model gets the question and the list of tools.",
            };
            Caption::calm(Station::Model, text.into())
        }
        Event::RequestFailed(failed) => {
            let (label, faults) = (failed.error.kind.label(), injected(&failed.injected));
            Caption::troubled(
                Station::Model,
                format!("The request fails: {label}{faults}.{}", retry(failed.retry_in_ms)),
            )
        }
        Event::Replied { reply, injected: faults } => {
            let text = match reply.calls.len() {
                0 if reply.text().is_empty() => "The model replies with nothing".into(),
                0 => "The model replies with text and no calls".into(),
                calls => format!("The model asks for {}", count(calls, "call")),
            };
            Caption {
                text: format!("{text}{}.", injected(faults)),
                station: Station::Model,
                trouble: !faults.is_empty(),
            }
        }
        Event::ReplyRejected(Flaw::Answer(findings)) => Caption::troubled(
            Station::Dispatcher,
            format!("The draft fails its check. {}.", clip(&summary::problems(findings).join(". "), 90)),
        ),
        Event::ReplyRejected(flaw) => {
            Caption::troubled(Station::Dispatcher, format!("The reply is not accepted: {}.", flaw.label()))
        }
        Event::Invited(invited) => Caption::calm(
            Station::Model,
            format!("The model is asked for its next call. {}", summary::response(invited)),
        ),
        Event::CallStarted => Caption::calm(Station::Dispatcher, format!("The dispatcher checks {signature}.")),
        Event::AttemptFailed(attempt) => Caption::troubled(
            Station::Tool,
            format!("The tool fails: {}.{}", attempt.kind.label(), retry(attempt.retry_in_ms)),
        ),
        Event::Paused => {
            Caption::troubled(Station::User, format!("{signature} stays unavailable, so the run waits for you."))
        }
        Event::Resumed(Choice::Retry) => Caption::calm(Station::User, "You choose to try the tool again.".into()),
        Event::Resumed(Choice::Skip) => Caption::calm(Station::User, "You choose to go on without it.".into()),
        Event::Resumed(Choice::Supply(_)) => Caption::calm(Station::User, "You supply the result yourself.".into()),
        Event::CallFinished(_) => {
            let finished = run.calls().rfind(|call| call.result.is_some());
            finished.map_or(Caption::calm(Station::Back, String::new()), |call| finished_call(run, call))
        }
        Event::RunEnded(_) => match (explain(run), run.warnings()) {
            (Some(explanation), _) => Caption::troubled(Station::User, explanation.what_happened),
            (None, Some(_)) => {
                Caption::troubled(Station::User, "No draft passed, so the best is shown with warnings.".into())
            }
            (None, None) => Caption::calm(Station::User, "The text is the answer, and the loop ends.".into()),
        },
    }
}

fn finished_call(run: &Run, call: &Call) -> Caption {
    let signature = call.signature();
    let faults = call.result.as_ref().map(|result| injected(&result.injected)).unwrap_or_default();
    match call.status() {
        Some(Status::Ok) | None => Caption::calm(Station::Tool, format!("The tool answers {signature}{faults}.")),
        Some(Status::Repaired) => {
            Caption::calm(Station::Tool, format!("The dispatcher repairs {signature}, and the tool answers."))
        }
        Some(Status::Degraded) if call.is_supplied() => {
            Caption::calm(Station::Back, "Your result goes back to the model.".into())
        }
        Some(Status::Degraded) => {
            Caption::calm(Station::Back, format!("The tool is down{faults}, so a cached value goes back instead."))
        }
        Some(Status::Error) if call.failure() == Some(FailureKind::NotRun) => {
            Caption::troubled(Station::Dispatcher, format!("{signature} never runs."))
        }
        Some(Status::Error) => {
            let told = if run.policy().has(Defence::ReturnErrors) {
                "The error goes back to the model"
            } else {
                "Nobody tells the model"
            };
            Caption::troubled(Station::Back, format!("{signature} fails: {}{faults}. {told}.", call.label()))
        }
    }
}

fn injected(faults: &[FaultKind]) -> String {
    if faults.is_empty() {
        String::new()
    } else {
        format!(" (injected: {})", list(faults.iter().map(|kind| kind.label())))
    }
}

fn retry(wait_ms: Option<u64>) -> String {
    wait_ms.map(|ms| format!(" It is tried again in {}.", spoken(Duration::from_millis(ms)))).unwrap_or_default()
}
