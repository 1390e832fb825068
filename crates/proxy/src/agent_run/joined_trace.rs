//! Joins what the model was told with what the tools really did, into one trace.

use std::collections::HashSet;
use std::sync::Arc;

use rebound_base::distinct;
use rebound_base::time::Timestamp;
use rebound_core::config::{Effect, Scenario, ToolSpec};
use rebound_core::trace::{
    Call, CallResult, Conversation, Delivery, Entry, Event, Origin, Outcome, Run, RunStart, SideEffect, ToolSide,
};
use rebound_llm::{Invocation, ModelSetup, ToolCall, WireFormat};

use crate::relay::{CallLog, RelayedCall};

/// What stands for the question of calls that no reply of a model asked for.
const NO_QUESTION: &str = "Calls that the agent sent to its tools";
const NO_MODEL: &str = "the question and the answer, since it saw no model ask for these calls";

/// Gives one conversation with the runs of all of `model_side`, in which each call has its tool's side from `log`. Calls
/// that no model asked for come first, in a run of their own.
pub fn joined_trace(model_side: &[Conversation], log: &CallLog, scenario: &Scenario) -> Conversation {
    let mut join = Join { log, unclaimed: log.calls(), keys: HashSet::new(), joined: Conversation::default() };
    for conversation in model_side {
        join.joined.interrupt();
        conversation.entries().iter().for_each(|entry| join.add(entry.clone()));
    }
    let asked_for = std::mem::take(&mut join.joined);
    // A call whose result the model has not had yet is still to be claimed.
    let waits_since = asked_for.open_run().and_then(|run| run.iterations.last()?.replied);
    join.unclaimed.retain(|call| waits_since.is_none_or(|since| call.started < since));
    let unclaimed = std::mem::take(&mut join.unclaimed);
    unclaimed.chunks(Run::MAX_EXTERNAL_ITERATIONS).for_each(|calls| join.add_run_of(calls, scenario));
    asked_for.entries().iter().for_each(|entry| join.push(entry.at, entry.event.clone()));
    join.joined
}

struct Join<'a> {
    log: &'a CallLog,
    unclaimed: Vec<RelayedCall>,
    /// The idempotency keys under which a write has been carried out. The server does not act on one twice.
    keys: HashSet<String>,
    joined: Conversation,
}

impl Join<'_> {
    fn push(&mut self, at: Timestamp, event: Event) {
        // The events of each side are in order, and one that does not fit the other's has nothing to add.
        self.joined.push(Entry { at, event }).ok();
    }

    fn add(&mut self, Entry { at, mut event }: Entry) {
        let open_call = self.joined.open_run().and_then(|run| run.open_call());
        let tool = open_call.and_then(|call| self.log.tool(&call.asked.name));
        match (&mut event, tool) {
            (Event::RunStarted(start), _) => {
                for tool in &mut Arc::make_mut(start).tools {
                    self.log.tool(&tool.name).into_iter().for_each(|relayed| tool.metadata = relayed.metadata);
                }
            }
            // The model's side only guesses at what happened.
            (Event::Acted(_), Some(_)) => return,
            (Event::CallFinished(result), Some(tool)) => {
                let claimed = self.claim(&tool, result.checked.as_ref(), at);
                self.add_tool_side(at, &tool, &claimed, result);
            }
            _ => {}
        }
        self.push(at, event);
    }

    /// Takes the relayed calls that came of the open call. A client that retries by itself makes several of one.
    fn claim(&mut self, tool: &ToolSpec, checked: Option<&Invocation>, until: Timestamp) -> Vec<RelayedCall> {
        let Some(iteration) = self.joined.open_run().and_then(|run| run.iterations.last()) else { return Vec::new() };
        let mut open = iteration.calls.iter().filter(|call| call.result.is_none());
        let Some(own) = open.next().map(|call| checked.unwrap_or(&call.asked)) else { return Vec::new() };
        let is_of_the_tool = |call: &&Call| self.log.tool(&call.asked.name).is_some_and(|it| it.name == tool.name);
        let later: Vec<&Invocation> = open.filter(is_of_the_tool).map(|call| &call.asked).collect();
        // A framework may add the defaults of arguments that the model left out.
        let fits = |call: &Invocation, relayed: &RelayedCall| {
            let mut sent = Invocation { name: call.name.clone(), arguments: relayed.asked.arguments.clone() };
            sent.arguments.retain(|name, _| call.arguments.contains_key(name));
            sent.is_spelled_like(call)
        };
        let since = iteration.started;
        let is_candidate = |it: &RelayedCall| it.asked.name == tool.name && (since..=until).contains(&it.started);
        let mut has_one = false;
        let is_claimed = |relayed: &mut RelayedCall| {
            let is_a_later_ones = later.iter().any(|call| fits(call, relayed)) && (has_one || !fits(own, relayed));
            let is_claimed = is_candidate(relayed) && !is_a_later_ones;
            has_one |= is_claimed;
            is_claimed
        };
        self.unclaimed.extract_if(.., is_claimed).collect()
    }

    /// Adds the events of these relayed calls to the open call, and completes its result.
    fn add_tool_side(&mut self, at: Timestamp, tool: &ToolSpec, relayed: &[RelayedCall], result: &mut CallResult) {
        let mut side = ToolSide::default();
        for RelayedCall { tool_side, key, injected, true_output, finished, .. } in relayed {
            if let Some(call) = finished {
                call.checks.iter().for_each(|check| self.push(at, Event::Checked(check.clone())));
                call.failed_attempts.iter().for_each(|(at, it)| self.push(*at, Event::AttemptFailed(it.clone())));
                result.defences.extend(call.result.iter().flat_map(|it| &it.defences));
            }
            let done = tool_side.deliveries.iter().filter(|it| matches!(it, Delivery::Done(_))).count();
            let done = done.max(finished.as_ref().is_some_and(Call::is_confirmed).into());
            for _ in 0..done {
                if tool.metadata.effect != Effect::Reads && key.clone().is_none_or(|key| self.keys.insert(key)) {
                    self.push(at, Event::Acted(SideEffect::default()));
                }
            }
            side.deliveries.extend(tool_side.deliveries.clone());
            side.lookup = tool_side.lookup.clone().or(side.lookup);
            result.injected.extend(injected);
            result.true_output.clone_from(true_output);
        }
        (result.defences, result.injected) = (distinct(result.defences.drain(..)), distinct(result.injected.drain(..)));
        // The relay knows how a call failed, where the model's side has only the client's words for it.
        let last = relayed.last().and_then(|call| call.finished.as_ref()?.result.as_ref());
        if let Some(last) = last.filter(|last| last.failure.is_some() && result.checked.is_some()) {
            (result.status, result.failure, result.known_from) = (last.status, last.failure, last.known_from);
            (result.output, result.stand_in) = (last.output.clone(), last.stand_in.clone());
            result.checked.take_if(|_| last.checked.is_none());
        }
        self.push(at, Event::Relayed(side));
    }

    fn add_run_of(&mut self, calls: &[RelayedCall], scenario: &Scenario) {
        let scenario = Scenario { question: NO_QUESTION.into(), system: String::new(), ..scenario.clone() };
        let model = ModelSetup::external("no model seen", WireFormat::default());
        let start = RunStart {
            unread: vec![NO_MODEL.into()],
            ..RunStart::external(Origin::Proxied, scenario, model, self.log.tools())
        };
        let mut at = calls.first().map(|call| call.started).unwrap_or_default();
        self.push(at, Event::RunStarted(Arc::new(start)));
        for (number, call) in calls.iter().enumerate() {
            self.push(
                call.started,
                Event::CallReceived(ToolCall { id: number.to_string(), function: call.asked.clone() }),
            );
            self.push(call.started, Event::CallStarted);
            at = call.finished.as_ref().and_then(|it| it.finished).unwrap_or(call.started);
            let mut result =
                call.finished.as_ref().and_then(|it| it.result.clone()).unwrap_or_else(CallResult::not_run);
            if let Some(tool) = self.log.tool(&call.asked.name) {
                self.add_tool_side(at, &tool, std::slice::from_ref(call), &mut result);
            }
            self.push(at, Event::CallFinished(result));
        }
        self.push(at, Event::RunEnded(Outcome::Unrecorded));
    }
}
