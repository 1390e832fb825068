//! The fold from runs to the prompt that the model is sent.
//!
//! Within a run the history only grows, so that Ollama's prompt cache holds; a request from a digest stands aside from
//! it. Failed requests and rejected replies never enter it: a small model copies whatever it sees itself saying.

use std::sync::Arc;

use rebound_llm::transport::Request;
use rebound_llm::{Message, Prompt, ToolCall, ToolDefinition, codec};

use crate::config::ToolSpec;
use crate::defences::learn_from_failures;
use crate::schema::inlined;
use crate::trace::{CallResult, ForcedCallRequest, Iteration, Run, remembered};

/// Opens every message that a defence adds, so that nobody takes it for the user's words.
pub const NOTE_PREFIX: &str = "[Automatic check] ";

/// The prompt of iteration number `iteration`, counted from 0, in the last of `runs`.
pub fn prompt(runs: &[Arc<Run>], iteration: usize) -> Option<Prompt> {
    let run = runs.last()?;
    let current = run.iterations.get(iteration)?;
    let mut messages = Vec::new();
    if !run.start.system.trim().is_empty() {
        messages.push(Message::System(run.start.system.clone()));
    }
    let in_full = |iteration: &&Arc<Iteration>| !current.options.from_digest && !iteration.options.from_digest;
    for earlier in remembered(runs) {
        messages.push(Message::User(earlier.question().into()));
        messages.extend(earlier.iterations.iter().filter(in_full).flat_map(|iteration| exchange(iteration, false)));
        messages.extend(earlier.answer().map(Message::Answer));
    }
    messages.push(Message::User(run.question().into()));
    for done in run.iterations.iter().take(iteration).filter(in_full) {
        messages.extend(notes(done));
        messages.extend(exchange(done, true));
    }
    messages.extend(notes(current));
    let tools = if current.options.with_tools {
        run.start.tools.iter().map(|tool| as_shown(tool, run)).collect()
    } else {
        Vec::new()
    };
    Some(Prompt { messages, tools, format: None, seed: current.options.seed })
}

/// A user message, since Gemma 4's renderer skips a tool message that follows no call.
pub fn notes(iteration: &Iteration) -> Option<Message> {
    let texts: Vec<&str> = iteration.options.notes.iter().map(|note| note.text.as_str()).collect();
    (!texts.is_empty()).then(|| Message::User(format!("{NOTE_PREFIX}{}", texts.join("\n"))))
}

/// An iteration's calls, then exactly one result for each.
pub fn exchange(iteration: &Iteration, with_thinking: bool) -> Vec<Message> {
    let Some(reply) = iteration.reply.as_ref().filter(|_| !iteration.calls.is_empty()) else { return Vec::new() };
    let thinking = if with_thinking { reply.thinking.clone() } else { String::new() };
    let calls =
        iteration.calls.iter().map(|call| ToolCall { id: call.id.clone(), function: call.asked.clone() }).collect();
    let mut messages = vec![Message::Calls { thinking, calls }];
    for call in &iteration.calls {
        let text = call.result.as_ref().map_or_else(|| CallResult::not_run().text, |result| result.text.clone());
        messages.push(Message::Result { tool: call.asked.name.clone(), call_id: call.id.clone(), text });
    }
    messages
}

/// That prompt as it was sent.
pub fn request(runs: &[Arc<Run>], iteration: usize) -> Option<Request> {
    let model = &runs.last()?.start.model;
    Some(codec(model.dialect).write_request(model, &prompt(runs, iteration)?))
}

fn as_shown(tool: &ToolSpec, run: &Run) -> ToolDefinition {
    ToolDefinition {
        name: tool.name.clone(),
        description: learn_from_failures::described(tool, &run.start.scenario),
        parameters: inlined(&tool.parameters),
    }
}

/// That prompt with an invitation to call. It stands aside from the history, as the reply that set it off does.
pub fn inviting(runs: &[Arc<Run>], iteration: usize, forced_request: &ForcedCallRequest) -> Option<Prompt> {
    let mut prompt = prompt(runs, iteration)?;
    prompt.messages.push(Message::User(format!("{NOTE_PREFIX}{}", forced_request.note.text)));
    Some(Prompt { format: Some(forced_request.format.clone()), ..prompt })
}
