//! Folds a run's events into its state.

use std::sync::Arc;
use std::time::Duration;

use rebound_base::distinct;
use rebound_base::time::Timestamp;
use rebound_llm::{Invocation, Reply};

use super::{
    AnswerProblems, Call, Event, FailedRequest, FailureKind, ForcedCallResult, Origin, Outcome, OutcomeKind,
    PendingDecision, RejectionReason, RequestOptions, RunStart, SideEffect, StepIndex, ToolChange,
};
use crate::config::{Effect, Limits, Policy, ToolMetadata, ToolSpec};
use crate::defences::Defence;
use crate::faults::FaultKind;

/// One question, and all that the agent did about it. Its parts are shared, so a copy is cheap and a view can tell by
/// pointer which iteration changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// What it was set up with.
    pub start: Arc<RunStart>,
    /// When it began.
    pub started: Timestamp,
    /// When its latest event happened.
    pub last_event: Timestamp,
    /// Its iterations, in order.
    pub iterations: Vec<Arc<Iteration>>,
    /// How it ended, or `None` while it is still going.
    pub outcome: Option<Outcome>,
    /// The custom tools that have been seen to change the state, in this run or before, although they were not stated
    /// to.
    seen_writing: Vec<String>,
    /// Each change of its tools, with the iteration that it followed. `start` still has the tools as they first were.
    pub tool_changes: Vec<(usize, Arc<ToolChange>)>,
}

/// One request to the model, its reply, and the calls that the reply asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct Iteration {
    /// How its request differs from the plain history.
    pub options: RequestOptions,
    /// When it began.
    pub started: Timestamp,
    /// When its latest event happened.
    pub last_event: Timestamp,
    /// The attempts at its request that failed, each with its time.
    pub failed_requests: Vec<(Timestamp, FailedRequest)>,
    /// The model's reply, once it is whole.
    pub reply: Option<Reply>,
    /// When the reply was whole.
    pub replied: Option<Timestamp>,
    /// The faults that changed the reply.
    pub injected: Vec<FaultKind>,
    /// The calls that the model really made, if a fault has changed or removed them.
    pub true_calls: Vec<Invocation>,
    /// What came of asking for a call after the reply, if a defence did so.
    pub forced_call: Option<ForcedCallResult>,
    /// The defence that read its calls out of the reply's text, if one did.
    pub salvaged_by: Option<Defence>,
    /// Why the reply was rejected, if it was.
    pub rejection: Option<RejectionReason>,
    /// The calls that may run. Those of a cut reply, or of a request without tools, only show in `reply`.
    pub calls: Vec<Call>,
}

impl Run {
    /// The most iterations in a run of another agent's.
    pub const MAX_EXTERNAL_ITERATIONS: usize = 500;

    /// Begins a run. What `previous` learned about a tool still holds if the tool's code is the same.
    pub(super) fn new(start: Arc<RunStart>, at: Timestamp, previous: Option<&Self>) -> Self {
        let mut seen_writing = Vec::new();
        if let Some(previous) = previous {
            let seen = previous.start.scenario.own_tools.iter().filter(|old| previous.seen_writing.contains(&old.name));
            let unchanged = seen.filter(|old| start.scenario.own_tools.contains(old));
            seen_writing.extend(unchanged.map(|old| old.name.clone()));
        }
        Self {
            start,
            started: at,
            last_event: at,
            iterations: Vec::new(),
            outcome: None,
            seen_writing,
            tool_changes: Vec::new(),
        }
    }

    /// Folds one event in. It gives `None`, and changes nothing, if the event cannot follow those before it.
    pub(super) fn apply(&mut self, at: Timestamp, event: &Event) -> Option<()> {
        let writer = self.shown_to_write_by(event);
        let settled = self.iterations.last().is_none_or(|last| last.unfinished_call().is_none());
        let has_room = settled && self.iterations.len() < self.max_iterations();
        match event {
            Event::IterationStarted(options) if has_room => {
                self.iterations.push(Arc::new(Iteration::new(options.clone(), at)));
            }
            Event::CallReceived(call) if has_room => {
                let calls = vec![Call::new(call)];
                self.iterations.push(Arc::new(Iteration { calls, ..Iteration::new(RequestOptions::PLAIN, at) }));
            }
            Event::ModelAdapted(model) => Arc::make_mut(&mut self.start).model = model.clone(),
            Event::ToolsChanged(change) if settled => {
                self.tool_changes.push((self.iterations.len().checked_sub(1)?, Arc::new(change.clone())));
            }
            Event::RunEnded(outcome) if settled => {
                if let Outcome::Answered { iteration } = outcome {
                    self.iterations.get(*iteration)?.reply.as_ref()?;
                }
                self.outcome = Some(outcome.clone());
            }
            _ => Arc::make_mut(self.iterations.last_mut()?).apply(at, event)?,
        }
        self.seen_writing.extend(writer);
        self.last_event = at;
        Some(())
    }

    /// Gives the tool of the call that is under way, if this event is the first to show that it writes.
    fn shown_to_write_by(&self, event: &Event) -> Option<String> {
        let call = match event {
            Event::Acted(effect) if !effect.changes.is_empty() => self.open_call()?.invocation(),
            Event::CallFinished(result) if result.failure == Some(FailureKind::Undone) => result.checked.as_ref()?,
            _ => return None,
        };
        matches!(self.effect_of(call), Effect::Reads | Effect::Unknown).then(|| call.name.clone())
    }

    /// Gives the call that is under way, or whose turn is next.
    pub fn open_call(&self) -> Option<&Call> {
        self.iterations.last()?.unfinished_call()
    }

    fn max_iterations(&self) -> usize {
        if self.is_external() { Self::MAX_EXTERNAL_ITERATIONS } else { *Limits::CAP.end() as usize }
    }

    /// Gives the most iterations that the loop may make. When another agent stops is for that agent to say.
    pub(crate) fn iteration_cap(&self) -> usize {
        if self.is_external() { Self::MAX_EXTERNAL_ITERATIONS } else { self.policy().limits.cap as usize }
    }

    /// Whether it was made from another program's transcript.
    pub fn is_imported(&self) -> bool {
        self.start.origin == Origin::Imported
    }

    /// Whether another agent made it, so that its tools are not here, and its requests were its own.
    pub fn is_external(&self) -> bool {
        matches!(self.start.origin, Origin::Imported | Origin::Proxied)
    }

    /// Gives the user's message that began it.
    pub fn question(&self) -> &str {
        &self.start.scenario.question
    }

    /// Gives the defences and limits that it runs under.
    pub fn policy(&self) -> &Policy {
        &self.start.scenario.policy
    }

    /// Lists the calls of all its iterations, in order.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = &Call> {
        self.iterations.iter().flat_map(|iteration| &iteration.calls)
    }

    /// Lists each side effect, with the call that had it.
    pub fn side_effects(&self) -> impl Iterator<Item = (&Call, &SideEffect)> {
        self.calls().flat_map(|call| call.side_effects.iter().map(move |effect| (call, effect)))
    }

    /// Counts how often this tool has acted.
    pub fn effect_count(&self, tool: &str) -> usize {
        let names = self.side_effects().map(|(call, _)| &call.invocation().name);
        names.filter(|name| *name == tool || self.has_renamed(tool, name)).count()
    }

    /// Whether these are two names that one tool has had during the run.
    pub(super) fn has_renamed(&self, one: &str, other: &str) -> bool {
        let is_gone = |name: &str| self.current_tools().iter().all(|tool| tool.name != name);
        !self.tool_changes.is_empty()
            && (is_gone(one) || is_gone(other))
            && self.tool(one).zip(self.tool(other)).is_some_and(|(one, other)| one.is_defined_like(other))
    }

    /// Gives what is known about the call's tool, or `None` if the run was not offered it.
    pub fn metadata_of(&self, call: &Invocation) -> Option<&ToolMetadata> {
        self.tool(&call.name).map(|tool| &tool.metadata)
    }

    /// Finds the tool with this name among those that the run was offered.
    pub fn tool(&self, name: &str) -> Option<&ToolSpec> {
        self.tools_ever_offered().find(|tool| tool.name == name)
    }

    /// Lists the tools of every list that the run has had, the latest first. A tool is there once for each list.
    pub fn tools_ever_offered(&self) -> impl Iterator<Item = &ToolSpec> {
        self.tool_changes.iter().rev().flat_map(|(_, change)| &change.tools).chain(&self.start.tools)
    }

    /// Gives the tools that were on offer in the iteration at this position, or will be.
    pub fn tools_in(&self, iteration: usize) -> &[ToolSpec] {
        let last_change = self.tool_changes.iter().rfind(|(after, _)| *after < iteration);
        last_change.map_or(&self.start.tools, |(_, change)| &change.tools)
    }

    /// Gives the tools that are on offer now, after any changes to the list.
    pub fn current_tools(&self) -> &[ToolSpec] {
        self.tools_in(usize::MAX)
    }

    /// Lists the parts of it that Rebound could not read, each in words.
    pub fn unread(&self) -> Vec<String> {
        let replies = self.iterations.iter().filter_map(|iteration| iteration.reply.as_ref());
        distinct(self.start.unread.iter().chain(replies.flat_map(|reply| &reply.unread)).cloned())
    }

    /// Gives what the call's tool does.
    pub fn effect_of(&self, call: &Invocation) -> Effect {
        self.effect_of_tool(&call.name)
    }

    /// Gives what the tool with this name does. A tool that was seen to change the state writes, whatever was stated.
    pub fn effect_of_tool(&self, name: &str) -> Effect {
        match self.tool(name) {
            _ if self.seen_writing.iter().any(|seen| seen == name) => Effect::Writes,
            Some(tool) => tool.metadata.effect,
            // Our own loop never runs a tool that it did not offer, but another agent may.
            None if self.is_external() => Effect::guessed_from(name),
            None => Effect::Reads,
        }
    }

    /// Lists the tools that only read, as far as is known by now.
    pub fn read_only_tools(&self) -> impl Iterator<Item = &ToolSpec> {
        let stated = self.current_tools().iter().filter(|tool| tool.metadata.effect == Effect::Reads);
        stated.filter(|tool| !self.seen_writing.contains(&tool.name))
    }

    /// Whether the call's tool is code in the sandbox, so that all that it does shows in the state.
    pub(crate) fn acts_only_on_state(&self, call: &Invocation) -> bool {
        self.start.scenario.own_tools.iter().any(|tool| tool.name == call.name && tool.has_code())
    }

    /// Says in a few words what a call is about, by its tool's template if that has one.
    pub(crate) fn subject_of(&self, call: &Invocation) -> String {
        call.subject(self.metadata_of(call).and_then(|metadata| metadata.subject.as_deref()))
    }

    /// Whether the call is to a tool that keeps the user's words.
    pub fn remembers(&self, call: &Call) -> bool {
        self.metadata_of(call.invocation()).is_some_and(|metadata| metadata.remembers)
    }

    /// Gives the call on this card, if it is the card of a call.
    pub fn call_at(&self, card: StepIndex) -> Option<&Call> {
        let StepIndex::Call { iteration, call } = card else { return None };
        self.iterations.get(iteration)?.calls.get(call)
    }

    /// Gives the time from its start to its latest event.
    pub fn duration(&self) -> Duration {
        self.last_event.since(self.started)
    }

    /// Gives the kind of its outcome, once it has ended.
    pub fn outcome_kind(&self) -> Option<OutcomeKind> {
        self.outcome.as_ref().map(Outcome::kind)
    }

    /// Gives the iteration whose reply is the answer, if it ended with one.
    pub(crate) fn answering_iteration(&self) -> Option<&Iteration> {
        match self.outcome {
            Some(Outcome::Answered { iteration }) => self.iterations.get(iteration).map(Arc::as_ref),
            _ => None,
        }
    }

    /// Gives the text of its answer, if it ended with one.
    pub fn answer(&self) -> Option<String> {
        self.answering_iteration()?.reply.as_ref().map(Reply::text)
    }

    /// Gives what is wrong with the answer, when that is only the best of the rejected drafts.
    pub fn warnings(&self) -> Option<&AnswerProblems> {
        self.answering_iteration()?.findings()
    }
}

impl Iteration {
    fn new(options: RequestOptions, at: Timestamp) -> Self {
        Self {
            options,
            started: at,
            last_event: at,
            failed_requests: Vec::new(),
            reply: None,
            replied: None,
            injected: Vec::new(),
            true_calls: Vec::new(),
            forced_call: None,
            salvaged_by: None,
            rejection: None,
            calls: Vec::new(),
        }
    }

    fn apply(&mut self, at: Timestamp, event: &Event) -> Option<()> {
        let awaiting_reply = self.reply.is_none() && self.rejection.is_none();
        match event {
            Event::RequestFailed(failed) if awaiting_reply => self.failed_requests.push((at, failed.clone())),
            Event::Struck(fault) if awaiting_reply && self.calls.is_empty() => self.injected.push(*fault),
            Event::Replied { reply, injected, true_calls } if awaiting_reply => {
                if self.options.with_tools && !reply.is_cut() {
                    self.calls = reply.calls.iter().map(Call::new).collect();
                }
                (self.reply, self.replied) = (Some(reply.clone()), Some(at));
                self.injected.clone_from(injected);
                self.true_calls.clone_from(true_calls);
            }
            Event::CallForced(forced_call) if self.is_unjudged_text() && self.forced_call.is_none() => {
                self.calls.extend(forced_call.call.iter().map(Call::new));
                self.forced_call = Some((**forced_call).clone());
            }
            Event::CallsSalvaged { defence, calls } if self.is_unjudged_text() => {
                (self.salvaged_by, self.calls) = (Some(*defence), calls.iter().map(Call::new).collect());
            }
            Event::ReplyRejected(rejection) if self.rejection.is_none() && self.calls.is_empty() => {
                self.rejection = Some(rejection.clone());
            }
            _ => self.apply_to_call(at, event)?,
        }
        self.last_event = at;
        Some(())
    }

    fn apply_to_call(&mut self, at: Timestamp, event: &Event) -> Option<()> {
        let position = self.finished_calls();
        let call = self.calls.get_mut(position)?;
        match event {
            Event::CallStarted => call.started = Some(at),
            Event::CallAmended(amended) => call.amended = Some(amended.clone()),
            Event::Acted(effect) => call.side_effects.push(effect.clone()),
            Event::AttemptFailed(attempt) => call.failed_attempts.push((at, attempt.clone())),
            Event::Checked(check) => call.checks.push(check.clone()),
            Event::Relayed(tool_side) => call.tool_side = Some(tool_side.clone()),
            Event::Struck(fault) => call.struck.push(*fault),
            Event::Paused => call.awaits = Some(PendingDecision::WhatNext),
            Event::ConsentAsked => call.awaits = Some(PendingDecision::Consent),
            Event::RepeatAsked => (call.awaits, call.was_asked_again) = (Some(PendingDecision::Repeat), true),
            Event::Resumed(choice) => {
                call.choices.push(choice.clone());
                call.awaits = None;
            }
            Event::CallFinished(result) => (call.result, call.finished) = (Some(result.clone()), Some(at)),
            _ => return None,
        }
        Some(())
    }

    /// Whether a defence made its calls, out of a reply that had none.
    pub fn has_calls_of_a_defence(&self) -> bool {
        self.salvaged_by.is_some() || self.forced_call.as_ref().is_some_and(|forced| forced.call.is_some())
    }

    fn is_unjudged_text(&self) -> bool {
        self.reply.is_some() && self.calls.is_empty() && self.rejection.is_none()
    }

    /// Counts the calls that have a result. Calls finish in order, so these are the first ones.
    pub(crate) fn finished_calls(&self) -> usize {
        self.calls.partition_point(|call| call.result.is_some())
    }

    /// Gives the first call that has no result yet.
    pub fn unfinished_call(&self) -> Option<&Call> {
        self.calls.get(self.finished_calls())
    }

    /// Gives the defence that found this iteration wanting: it rejected the reply, or every call only repeats.
    pub(crate) fn corrected_by(&self) -> Option<Defence> {
        let only_repeats = self.calls.iter().all(|call| call.was_handled_by(Defence::BreakLoops));
        self.rejection.as_ref().map(RejectionReason::defence).or(only_repeats.then_some(Defence::BreakLoops))
    }

    /// Whether both are rejected drafts with the same text.
    pub fn repeats_draft_of(&self, other: &Self) -> bool {
        let draft = |iteration: &Self| iteration.findings().and(iteration.reply.as_ref()).map(Reply::text);
        draft(self).is_some() && draft(self) == draft(other)
    }

    /// Gives what was wrong with its reply, if that was rejected as a draft answer.
    pub fn findings(&self) -> Option<&AnswerProblems> {
        match &self.rejection {
            Some(RejectionReason::Answer(findings)) => Some(findings),
            _ => None,
        }
    }

    /// Gives the time from its start to its latest event.
    pub fn duration(&self) -> Duration {
        self.last_event.since(self.started)
    }
}
