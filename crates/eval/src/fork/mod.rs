//! Makes the forks of "What if": a run up to one of its cards, with one thing changed, ready to go on from there.

pub mod descriptions;

use rebound_base::json::text_at;
use rebound_base::json_error::describe_json_error;
use rebound_base::text::thousands;
use rebound_base::versioned::compact;
use rebound_core::config::Scenario;
use rebound_core::defences::Defence;
use rebound_core::faults::KeyedRng;
use rebound_core::tools::{ERROR_PREFIX, ToolRegistry, messages};
use rebound_core::trace::{
    Call, CallResult, Conversation, Entry, Event, FailureKind, Fork, ForkEdit, Run, RunStart, Status, StepIndex,
};
use rebound_llm::{Invocation, Reply, ToolCall};
use serde_json::Value;

/// The two versions of a forked run. Both stop at the same point, and both are still open.
#[derive(Clone, Debug, PartialEq)]
pub struct ForkPair {
    /// The conversation up to the fork, as it really went.
    pub original: Conversation,
    /// The conversation up to the fork, with the edit made.
    pub changed: Conversation,
}

/// Lists what can be changed at a card, the likeliest first. The defences are left for the caller to add.
pub fn choices(run: &Run, step_index: StepIndex) -> Vec<ForkEdit> {
    let call = run.call_at(step_index);
    let own = match call {
        Some(call) if call.has_failed() => vec![ForkEdit::Error, ForkEdit::Result],
        Some(_) => vec![ForkEdit::Result, ForkEdit::Error],
        None => vec![ForkEdit::Reply],
    };
    let mut tools: Vec<&String> = run.start.tools.iter().map(|tool| &tool.name).collect();
    tools.sort_by_key(|name| call.is_none_or(|call| call.invocation().name != **name));
    own.into_iter().chain([ForkEdit::System]).chain(tools.into_iter().cloned().map(ForkEdit::Description)).collect()
}

/// Gives the text that an edit would replace, which is what the editor starts from.
pub fn current_text(run: &Run, step_index: StepIndex, edited: &ForkEdit) -> String {
    let result = run.call_at(step_index).and_then(|call| call.result.clone()).unwrap_or_default();
    match edited {
        ForkEdit::Result => result.output.unwrap_or_default(),
        ForkEdit::Error if result.status == Status::Error => result.text,
        ForkEdit::Error => ERROR_PREFIX.into(),
        ForkEdit::Reply => match reply_at(run, step_index) {
            Some(reply) if reply.calls.is_empty() => reply.text(),
            Some(reply) => reply.calls.iter().map(|call| compact(&call.function)).collect::<Vec<_>>().join("\n"),
            None => String::new(),
        },
        ForkEdit::Description(name) => {
            let tool = run.start.tools.iter().find(|tool| tool.name == *name);
            tool.map(|tool| tool.description.clone()).unwrap_or_default()
        }
        ForkEdit::System => run.start.scenario.system.clone(),
        ForkEdit::Defence(_) => String::new(),
    }
}

/// Forks the last run of `parent`, or says why that cannot be done. `text` takes the place of what is edited, and a
/// defence is switched over.
pub fn versions(parent: &Conversation, mut fork: Fork, text: &str) -> Result<ForkPair, String> {
    const GONE: &str = "the run has no such card";
    let run = parent.runs().last().ok_or(GONE)?;
    if text.chars().count() > Scenario::MAX_TEXT_LENGTH {
        return Err(format!("the text is over {} characters long", thousands(Scenario::MAX_TEXT_LENGTH)));
    }
    // Only a new request lets the model read these.
    if matches!(fork.edited, ForkEdit::Description(_) | ForkEdit::System) {
        fork.at = StepIndex::Iteration(fork.at.iteration());
    }
    let card = parent.start_of_card(fork.at).ok_or(GONE)?;
    let (kept, replacement) = match &fork.edited {
        ForkEdit::Error if !run.policy().has(Defence::ReturnErrors) => {
            return Err("Return errors is off, so the model would never read it. Switch that defence first".into());
        }
        ForkEdit::Result | ForkEdit::Error => {
            let result = edited_result(run.call_at(fork.at).ok_or(GONE)?, text, fork.edited == ForkEdit::Error);
            let end = first_after(parent, card, |event| matches!(event, Event::CallFinished(_)));
            (end.ok_or(GONE)?, Some(Event::CallFinished(result)))
        }
        ForkEdit::Reply => {
            let is_past_failures = |event: &Event| !matches!(event, Event::RequestFailed(_) | Event::Struck(_));
            let reply = read_reply(text, reply_at(run, fork.at).map_or(&[], |old| &old.calls), card)?;
            let reply = Event::replied(reply);
            (first_after(parent, card + 1, is_past_failures).ok_or(GONE)?, Some(reply))
        }
        ForkEdit::Description(_) | ForkEdit::System | ForkEdit::Defence(_) => (card, None),
    };
    let (mut original, mut changed) = (parent.after_events(kept), parent.after_events(kept));
    if let (Some(event), Some(replaced)) = (replacement, parent.entries().get(kept)) {
        changed.push(Entry { at: replaced.at, event }).map_err(|_| GONE)?;
        if matches!(replaced.event, Event::CallFinished(_) | Event::Replied { .. }) {
            original.push(replaced.clone()).map_err(|_| GONE)?;
        }
    }
    Ok(ForkPair { original, changed: changed.restarted(|start| apply_edit(start, fork, text)) })
}

fn reply_at(run: &Run, step_index: StepIndex) -> Option<&Reply> {
    run.iterations.get(step_index.iteration())?.reply.as_ref()
}

fn first_after(conversation: &Conversation, start: usize, fits: fn(&Event) -> bool) -> Option<usize> {
    Some(start + conversation.entries().iter().skip(start).position(|entry| fits(&entry.event))?)
}

fn apply_edit(start: &mut RunStart, fork: Fork, text: &str) {
    let RunStart { scenario, tools, system, .. } = start;
    match &fork.edited {
        ForkEdit::Description(name) => {
            tools.iter_mut().filter(|tool| tool.name == *name).for_each(|tool| tool.description = text.into());
            let own_tools = scenario.own_tools.iter_mut();
            own_tools.filter(|tool| tool.name == *name).for_each(|tool| tool.description = text.into());
        }
        // Memory follows the prompt, and stays out of the scenario, which goes into links and suites.
        ForkEdit::System => {
            let memory = system.strip_prefix(scenario.system.trim_start()).unwrap_or_default().trim_start();
            *system = if memory.is_empty() { text.into() } else { format!("{text}\n\n{memory}").trim_start().into() };
            scenario.system = text.into();
        }
        ForkEdit::Defence(defence) => scenario.policy.set(*defence, !scenario.policy.has(*defence)),
        ForkEdit::Result | ForkEdit::Error | ForkEdit::Reply => {}
    }
    start.fork = Some(fork);
}

/// Makes the result that takes the place of a call's own. What the call did to the world stays done, and a fault that
/// struck it stays spent.
fn edited_result(call: &Call, text: &str, fails: bool) -> CallResult {
    let (old, text) = (call.result.clone().unwrap_or_default(), messages::sanitize(text));
    let defences = vec![Defence::ReturnErrors];
    let mut result = match fails {
        true if call.has_failed() => return CallResult { text, ..old },
        true => CallResult { failure: Some(FailureKind::Declined), defences, ..CallResult::default() },
        false => CallResult { status: Status::Ok, output: Some(text.clone()), ..CallResult::default() },
    };
    result.take_fingerprint(call.invocation(), &ToolRegistry::default());
    CallResult { text, checked: Some(call.invocation().clone()), injected: old.injected, ..result }
}

/// Reads an edited reply as calls, each a JSON object with a name and arguments, or else as an answer. A call that
/// takes the place of one of the `old` to the same tool keeps its id, since the model reads that too.
fn read_reply(text: &str, old: &[ToolCall], place: usize) -> Result<Reply, String> {
    let finished = Reply { done_reason: "stop".into(), ..Reply::default() };
    if !text.trim_start().starts_with('{') {
        return Ok(Reply { content: text.into(), ..finished });
    }
    let mut calls = Vec::new();
    for (position, written) in serde_json::Deserializer::from_str(text).into_iter::<Value>().enumerate() {
        let written = written.map_err(|error| describe_json_error(&error))?;
        let (name, arguments) = (text_at(&written, "/name"), written.get("arguments").map(Value::to_string));
        if name.is_empty() {
            return Err(format!("call {} has no \"name\"", position + 1));
        }
        let function = Invocation::parse(&name, &arguments.unwrap_or_default());
        let kept = old.get(position).filter(|old| old.function.name == function.name).map(|old| old.id.clone());
        calls.push(ToolCall { id: kept.unwrap_or_else(|| format!("edited_{place}_{position}")), function });
    }
    Ok(Reply { calls, ..finished })
}

impl ForkPair {
    /// Copies both versions under one new seed, for the faults and the sampling that are still to come.
    pub fn reseeded(&self, repeat: usize) -> [Conversation; 2] {
        let reseed = |start: &mut RunStart| {
            start.scenario.seed = KeyedRng(start.scenario.seed).number(&format!("fork {repeat}"))
        };
        [self.original.restarted(reseed), self.changed.restarted(reseed)]
    }
}
