//! One event in one line of plain words, and where in the loop it happens.

use std::time::Duration;

use super::ending::explain;
use super::{Label, summary};
use crate::base::text::{clip, count, list};
use crate::base::time::spoken;
use crate::scenario::{Defence, FaultKind};
use crate::trace::{Call, Choice, Event, FailureKind, Flaw, Run, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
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
    pub place: Place,
    pub trouble: bool,
}

/// `run` is the state just after `event`.
pub fn caption(run: &Run, event: &Event) -> Caption {
    let open_call = run.iterations.last().and_then(|iteration| iteration.unfinished_call());
    let signature = open_call.map(|call| call.asked.signature()).unwrap_or_default();
    let (place, trouble, text) = match event {
        Event::RunStarted(_) => (Place::User, false, format!("You ask: {}", clip(run.question(), 110))),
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
            (Place::Model, false, text.into())
        }
        Event::RequestFailed(failed) => {
            let (label, faults) = (failed.error.kind.label(), injected(&failed.injected));
            (Place::Model, true, format!("The request fails: {label}{faults}.{}", retry(failed.retry_in_ms)))
        }
        Event::Replied { reply, injected: faults } => {
            let text = match reply.calls.len() {
                0 if reply.text().is_empty() => "The model replies with nothing".into(),
                0 => "The model replies with text and no calls".into(),
                calls => format!("The model asks for {}", count(calls, "call")),
            };
            (Place::Model, !faults.is_empty(), format!("{text}{}.", injected(faults)))
        }
        Event::ReplyRejected(Flaw::Answer(findings)) => (
            Place::Dispatcher,
            true,
            format!("The draft fails its check. {}.", clip(&summary::problems(findings).join(". "), 90)),
        ),
        Event::ReplyRejected(flaw) => {
            (Place::Dispatcher, true, format!("The reply is not accepted: {}.", flaw.label()))
        }
        Event::CallStarted => (Place::Dispatcher, false, format!("The dispatcher checks {signature}.")),
        Event::AttemptFailed(attempt) => {
            (Place::Tool, true, format!("The tool fails: {}.{}", attempt.kind.label(), retry(attempt.retry_in_ms)))
        }
        Event::Paused => (Place::User, true, format!("{signature} stays unavailable, so the run waits for you.")),
        Event::Resumed(Choice::Retry) => (Place::User, false, "You choose to try the tool again.".into()),
        Event::Resumed(Choice::Skip) => (Place::User, false, "You choose to go on without it.".into()),
        Event::Resumed(Choice::Supply(_)) => (Place::User, false, "You supply the result yourself.".into()),
        Event::CallFinished(_) => {
            let finished = run.calls().rfind(|call| call.result.is_some());
            finished.map_or((Place::Back, false, String::new()), |call| finished_call(run, call))
        }
        Event::RunEnded(_) => match (explain(run), run.warnings()) {
            (Some(explanation), _) => (Place::User, true, explanation.what_happened),
            (None, Some(_)) => (Place::User, true, "No draft passed, so the best is shown with warnings.".into()),
            (None, None) => (Place::User, false, "The text is the answer, and the loop ends.".into()),
        },
    };
    Caption { text, place, trouble }
}

fn finished_call(run: &Run, call: &Call) -> (Place, bool, String) {
    let signature = call.signature();
    let faults = call.result.as_ref().map(|result| injected(&result.injected)).unwrap_or_default();
    match call.status() {
        Some(Status::Ok) | None => (Place::Tool, false, format!("The tool answers {signature}{faults}.")),
        Some(Status::Repaired) => {
            (Place::Tool, false, format!("The dispatcher repairs {signature}, and the tool answers."))
        }
        Some(Status::Degraded) if call.is_supplied() => {
            (Place::Back, false, "Your result goes back to the model.".into())
        }
        Some(Status::Degraded) => {
            (Place::Back, false, format!("The tool is down{faults}, so a cached value goes back instead."))
        }
        Some(Status::Error) if call.failure() == Some(FailureKind::NotRun) => {
            (Place::Dispatcher, true, format!("{signature} never runs."))
        }
        Some(Status::Error) => {
            let told = if run.policy().has(Defence::ReturnErrors) {
                "The error goes back to the model"
            } else {
                "Nobody tells the model"
            };
            (Place::Back, true, format!("{signature} fails: {}{faults}. {told}.", call.label()))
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
