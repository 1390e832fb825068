//! The fold from runs to the request that the model is sent.
//!
//! Within a run the history only grows, so that Ollama's prompt cache holds; a request from a digest stands aside from
//! it. Failed requests and rejected replies never enter it: a small model copies whatever it sees itself saying.

use std::sync::Arc;

use super::{CallResult, Ending, Failure, Iteration, ModelErrorKind, Origin, Reply, Run, ToolCall};
use crate::model::wire::{ChatRequest, Message, Role};

/// Opens every message that a defence adds, so that nobody takes it for the user's words.
pub const NOTE_PREFIX: &str = "[Automatic check] ";

/// The request of iteration number `iteration`, counted from 0, in the last of `runs`.
pub fn request(runs: &[Arc<Run>], iteration: usize) -> Option<ChatRequest> {
    let (run, _) = runs.split_last()?;
    let current = run.iterations.get(iteration)?;
    let mut messages = Vec::new();
    if !run.start.system.trim().is_empty() {
        messages.push(Message::new(Role::System, &run.start.system));
    }
    let in_full = |iteration: &&Arc<Iteration>| !current.plan.from_digest && !iteration.plan.from_digest;
    for earlier in remembered(runs) {
        messages.push(Message::new(Role::User, earlier.question()));
        messages.extend(earlier.iterations.iter().filter(in_full).flat_map(|iteration| exchange(iteration, false)));
        messages.extend(earlier.answer().map(|answer| Message::new(Role::Assistant, &answer)));
    }
    messages.push(Message::new(Role::User, run.question()));
    for done in run.iterations.iter().take(iteration).filter(in_full) {
        messages.extend(notes(done));
        messages.extend(exchange(done, true));
    }
    messages.extend(notes(current));
    let tools = if current.plan.with_tools { run.start.tools.as_slice() } else { &[] };
    Some(ChatRequest::new(&run.start.model, messages, tools, current.plan.seed))
}

/// The runs before the last that the model still sees.
pub fn remembered(runs: &[Arc<Run>]) -> impl DoubleEndedIterator<Item = &Run> {
    let pairs = runs.iter().zip(runs.iter().skip(1));
    pairs.filter(|(run, next)| next.start.origin != Origin::TriedAgain && !overflowed(run)).map(|(run, _)| &**run)
}

/// Such a run would make every later request overflow too.
fn overflowed(run: &Run) -> bool {
    matches!(&run.ending, Some(Ending::Failed(Failure::Request(error))) if error.kind == ModelErrorKind::Overflow)
}

/// A user message, since Gemma 4's renderer skips a tool message that follows no call.
fn notes(iteration: &Iteration) -> Option<Message> {
    let texts: Vec<&str> = iteration.plan.notes.iter().map(|note| note.text.as_str()).collect();
    (!texts.is_empty()).then(|| Message::new(Role::User, &format!("{NOTE_PREFIX}{}", texts.join("\n"))))
}

/// An iteration's calls, then exactly one result for each.
fn exchange(iteration: &Iteration, with_thinking: bool) -> Vec<Message> {
    let Some(Reply { thinking, .. }) = iteration.reply.as_ref().filter(|_| !iteration.calls.is_empty()) else {
        return Vec::new();
    };
    let calls = Message {
        thinking: if with_thinking { thinking.clone() } else { String::new() },
        tool_calls: iteration
            .calls
            .iter()
            .map(|it| ToolCall { id: it.id.clone(), function: it.asked.clone() })
            .collect(),
        // Gemma 4's renderer would put any text after the results, where it reads as the finished answer.
        ..Message::new(Role::Assistant, "")
    };
    let results = iteration.calls.iter().map(|call| Message {
        tool_name: call.asked.name.clone(),
        tool_call_id: call.id.clone(),
        ..Message::new(
            Role::Tool,
            &call.result.as_ref().map_or_else(|| CallResult::not_run().text, |it| it.text.clone()),
        )
    });
    [calls].into_iter().chain(results).collect()
}
