//! Folds runs into the prompt that the model is sent.
//!
//! Within a run the history only grows, so that Ollama's prompt cache holds; a request from a digest stands aside from
//! it. Failed requests and rejected replies never enter it: a small model copies whatever it sees itself saying.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rebound_llm::transport::Request;
use rebound_llm::{Block, Message, Prompt, Role, ToolCall, ToolDefinition, ToolMessage};
use serde_json::Value;

use crate::config::ToolSpec;
use crate::schema::inlined;
use crate::trace::{Call, CallResult, ForcedCallRequest, Iteration, Run, remembered};

/// The words that open every message that a defence adds, so that nobody takes it for the user's.
pub const NOTE_PREFIX: &str = "[Automatic check] ";

/// Where the loop gets its prompts from: the trace for Rebound's own agent, and the client's request in the proxy.
pub trait History {
    /// Gives the prompt of the iteration that is open in the last of `runs`.
    fn prompt(&self, runs: &[Arc<Run>]) -> Option<Prompt>;

    /// Gives an id for a call that has none, since a defence made it of the reply to this prompt.
    fn own_call_id(&self, prompt: &Prompt, position: usize) -> String;
}

/// The history that the trace itself holds.
pub(super) struct FromTrace;

impl History for FromTrace {
    fn prompt(&self, runs: &[Arc<Run>]) -> Option<Prompt> {
        prompt(runs, runs.last()?.iterations.len().checked_sub(1)?)
    }

    fn own_call_id(&self, prompt: &Prompt, position: usize) -> String {
        format!("invited_{}_{position}", prompt.messages.len())
    }
}

/// Gives the prompt of iteration number `iteration`, counted from 0, in the last of `runs`.
pub fn prompt(runs: &[Arc<Run>], iteration: usize) -> Option<Prompt> {
    let run = runs.last()?;
    let options = &run.iterations.get(iteration)?.options;
    let system = Some(&run.start.system).filter(|text| !text.trim().is_empty());
    let mut messages: Vec<Message> = system.map(|text| Message::saying(Role::System, text)).into_iter().collect();
    for earlier in remembered(runs) {
        messages.push(Message::saying(Role::User, earlier.question()));
        let in_full = earlier.iterations.iter().filter(|it| !options.from_digest && !it.options.from_digest);
        // A signature only means something to the model that made it.
        let model = |run: &Run| (run.start.model.wire_format, run.start.model.name.clone());
        let replay = if model(earlier) == model(run) { Replay::Signatures } else { Replay::Calls };
        messages.extend(in_full.flat_map(|iteration| calls_and_results(iteration, replay)));
        messages.extend(earlier.answer().map(|answer| Message::saying(Role::Assistant, answer)));
    }
    messages.push(Message::saying(Role::User, run.question()));
    messages.extend(messages_of(run, 0..=iteration)?);
    let tools =
        run.tools_in(iteration).iter().filter(|_| options.with_tools).map(|tool| definition(tool, run)).collect();
    Some(Prompt { messages, tools, seed: options.seed, ..Prompt::default() })
}

/// Turns a prompt into the request for a call or "none". That stands aside from the history, as the reply before it does.
pub fn with_forced_call(mut prompt: Prompt, request: &ForcedCallRequest) -> Prompt {
    prompt.messages.push(note(&request.note.text));
    Prompt { format: Some(request.format.clone()), ..prompt }
}

/// Gives the request of that iteration as it was sent.
pub fn request(runs: &[Arc<Run>], iteration: usize) -> Option<Request> {
    let model = &runs.last()?.start.model;
    Some(model.wire_format.codec().write_request(model, &prompt(runs, iteration)?))
}

/// How much of an earlier reply goes back to the model. Each kind has all that the one before it has.
#[derive(Clone, Copy, PartialEq)]
enum Replay {
    /// Only its calls go back.
    Calls,
    /// Whatever its server wants back does too.
    Signatures,
    /// So does its reasoning.
    Thinking,
}

/// Gives the messages that these iterations of a run add to a history, up to the request of the last.
pub fn messages_of(run: &Run, positions: RangeInclusive<usize>) -> Option<Vec<Message>> {
    let (current, earlier) = run.iterations.get(positions.clone())?.split_last()?;
    let replay = if run.is_external() { Replay::Signatures } else { Replay::Thinking };
    let in_full = positions.zip(earlier).filter(|(_, it)| !current.options.from_digest && !it.options.from_digest);
    let done = in_full.flat_map(|(position, iteration)| {
        let changes = run.tool_changes.iter().filter(move |(after, _)| *after == position);
        notes(iteration)
            .into_iter()
            .chain(calls_and_results(iteration, replay))
            .chain(changes.map(|(_, it)| note(&it.note)))
    });
    Some(done.chain(notes(current)).collect())
}

/// Makes a message of a defence's text. It is a user's, since Gemma 4's renderer skips a tool message that follows no call.
fn note(text: &str) -> Message {
    Message::saying(Role::User, format!("{NOTE_PREFIX}{text}"))
}

fn notes(iteration: &Iteration) -> Option<Message> {
    let texts: Vec<&str> = iteration.options.notes.iter().map(|note| note.text.as_str()).collect();
    (!texts.is_empty()).then(|| note(&texts.join("\n")))
}

/// Gives an iteration's calls, then exactly one result for each. The reply's text is left out: Gemma 4's renderer would put
/// it after the results, where it reads as the finished answer. A signed list of parts must go back whole, though.
fn calls_and_results(iteration: &Iteration, replay: Replay) -> Vec<Message> {
    let Some(reply) = iteration.reply.as_ref().filter(|_| !iteration.calls.is_empty()) else { return Vec::new() };
    let thinking = (replay == Replay::Thinking).then(|| Block::Thinking(reply.thinking.clone()));
    let original = if replay == Replay::Calls { Value::Null } else { reply.original.clone() };
    let text = original.is_array().then(|| Block::Text(reply.content.clone()));
    let calls =
        iteration.calls.iter().map(|call| Block::Call(ToolCall { id: call.id.clone(), function: call.asked.clone() }));
    let result = |call: &Call| {
        let text = call.result.as_ref().map_or_else(|| CallResult::not_run().text, |result| result.text.clone());
        let (call_id, tool) = (call.id.clone(), call.asked.name.clone());
        let result = ToolMessage { call_id, tool, text, is_error: call.has_failed(), media: Vec::new() };
        Message::new(Role::Tool, vec![Block::Result(result)])
    };
    let asking =
        Message { role: Role::Assistant, blocks: thinking.into_iter().chain(text).chain(calls).collect(), original };
    [asking].into_iter().chain(iteration.calls.iter().map(result)).collect()
}

fn definition(ToolSpec { name, description, parameters, .. }: &ToolSpec, run: &Run) -> ToolDefinition {
    let mut tool =
        ToolDefinition { name: name.clone(), description: description.clone(), parameters: inlined(parameters) };
    run.policy().hooks().for_each(|(_, hooks)| hooks.describe_tool(&run.start.scenario, &mut tool));
    tool
}
