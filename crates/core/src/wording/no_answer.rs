//! Says why a run has no answer, and what to try.

use rebound_base::text::count;
use rebound_llm::{ModelError, ModelErrorKind, WireFormat};

use super::Label;
use crate::defences::Defence;
use crate::trace::{Failure, Outcome, RejectionReason, Run};

/// What the user is told in place of an answer.
pub struct Explanation {
    /// Why the run ended, as a sentence.
    pub what_happened: String,
    /// What might help. It is empty if there is nothing to suggest.
    pub what_to_try: &'static str,
}

/// Explains a run that has ended without an answer, and gives `None` for any other.
pub fn explain(run: &Run) -> Option<Explanation> {
    let (what_happened, what_to_try) = match run.outcome.as_ref()? {
        Outcome::Answered { .. } => return None,
        Outcome::Capped => (
            format!("The run reached its cap of {} without an answer.", count(run.iterations.len(), "iteration")),
            "Look in the cards for a call that repeats. Then ask for less at once, turn on Break loops in the Lab, \
             or raise the cap in Settings.",
        ),
        Outcome::Stopped { .. } => ("You stopped this run.".into(), ""),
        Outcome::Interrupted => ("The page was closed or reloaded before this run ended.".into(), ""),
        Outcome::Unrecorded => ("The transcript has no answer to this.".into(), ""),
        Outcome::Exported => ("This run was still going when its file was saved.".into(), ""),
        Outcome::Failed(Failure::Request(error)) if run.ended_on_a_staged_request() => (
            format!("The model request failed: {} (injected).", error.kind.label()),
            if run.policy().has(Defence::Retry) {
                "The server is fine. The fault outlasted every retry, so remove it in the Lab, or raise the attempts under Limits."
            } else {
                "The server is fine. Turn on Retry with backoff in the Lab, or remove the fault."
            },
        ),
        Outcome::Failed(Failure::Request(error)) => (failed_request(error), advice(error, run.start.model.wire_format)),
        Outcome::Failed(Failure::Call) => (
            "A call failed, and the model was never told.".into(),
            "Turn on Return errors in the Lab, so that the model gets a chance to recover.",
        ),
        Outcome::Failed(Failure::Reply(RejectionReason::Cut)) => (
            "The reply hit the token limit and was cut off, so none of it was used.".into(),
            "Raise the longest reply in Settings, or turn thinking off.",
        ),
        Outcome::Failed(Failure::Reply(rejection)) => (
            format!("The model gave no usable reply: {}.", rejection.label()),
            if !run.policy().has(Defence::CheckReplies) {
                "Turn on Check replies in the Lab, so that the model is asked to correct itself."
            } else if run.iterations.last().is_some_and(|last| !last.injected.is_empty()) {
                "The model is fine. An injected fault spoiled each corrected reply too, so have it strike less often in the Lab."
            } else {
                "Corrections did not help. Reword the question, or try another model."
            },
        ),
    };
    Some(Explanation { what_happened, what_to_try })
}

/// Words a failed model request, with the server's own words unless they are technical.
pub fn failed_request(error: &ModelError) -> String {
    let detail = if is_technical(error) { String::new() } else { format!(" ({})", error.detail) };
    format!("The model request failed: {}{detail}.", error.kind.label())
}

/// Whether its detail is a browser's exception or a web page, which belong in a fold.
pub fn is_technical(error: &ModelError) -> bool {
    let detail = error.detail.to_lowercase();
    ["<html", "<!doctype", "<body", "<head", "</", "typeerror", "aborterror"].iter().any(|sign| detail.contains(sign))
}

fn advice(error: &ModelError, wire_format: WireFormat) -> &'static str {
    let is_ollama = wire_format == WireFormat::Ollama;
    let says = |word: &str| error.detail.to_lowercase().contains(word);
    match error.kind {
        ModelErrorKind::Refused if says("key") || says("token") => {
            "The server did not accept the key. Enter it in Settings, or correct the one that is there."
        }
        ModelErrorKind::BadRequest => "The server refused a part of the request. Its own words above say which.",
        ModelErrorKind::Overflow if !is_ollama => {
            "The conversation no longer fits the model's context window. Start a new chat, or start the server with a larger one."
        }
        ModelErrorKind::NoTools if !is_ollama => {
            "Start the server with tool calling on: --jinja for llama-server, --enable-auto-tool-choice for vLLM."
        }
        ModelErrorKind::Refused if !is_ollama => {
            "The server wants a key, or refused the one that was sent. Check it in Settings."
        }
        ModelErrorKind::Unreachable => "Check that the server is still running, then try again.",
        ModelErrorKind::Busy | ModelErrorKind::Crashed | ModelErrorKind::CutShort => {
            "This often passes. If it does not, look at the server's log."
        }
        ModelErrorKind::NoFirstByte | ModelErrorKind::Stalled => {
            "If the model is only slow, raise the timeouts under Limits in the Lab."
        }
        ModelErrorKind::Overflow => {
            "The conversation no longer fits the model's context window, and nothing was dropped to make room. \
                 Start a new chat, or see in Settings whether this model allows a larger context size."
        }
        ModelErrorKind::OutOfMemory => "Choose a smaller model or context size in Settings.",
        ModelErrorKind::ModelMissing => "Choose an installed model in Settings, or pull this one.",
        ModelErrorKind::NoTools => "Choose a model that supports tools in Settings.",
        ModelErrorKind::NoThinking => "Turn thinking off in Settings.",
        ModelErrorKind::Refused => {
            "A cloud model needs you to run “ollama signin”. Through a tunnel, Ollama refuses an unknown Host header."
        }
        ModelErrorKind::UnparsedCall | ModelErrorKind::Repeating => {
            "Turn on Check replies in the Lab, so that the model is asked to correct itself."
        }
        ModelErrorKind::Garbled => "Check the address in Settings, and that the server is up to date.",
    }
}
