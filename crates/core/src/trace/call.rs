//! Follows one call from the model's request to its single result.

use std::time::Duration;

use rebound_base::distinct;
use rebound_base::json::{by_name, canonical};
use rebound_base::text::clip;
use rebound_base::time::Timestamp;
use rebound_llm::{Invocation, ToolCall};
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use super::{CheckRecord, CheckResult, SideEffect, ToolSide};
use crate::config::{Effect, ToolCatalogue};
use crate::defences::Defence;
use crate::faults::FaultKind;

/// All that a run's events say about one call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The id that ties its result to it in the model's history.
    pub id: String,
    /// The call as the model wrote it.
    pub asked: Invocation,
    pub(super) amended: Option<Invocation>,
    /// When its turn came.
    pub started: Option<Timestamp>,
    /// The faults that were announced while it ran. [`Call::injected`] adds those that only its result names.
    pub struck: Vec<FaultKind>,
    /// The attempts that failed in passing, each with its time.
    pub failed_attempts: Vec<(Timestamp, FailedAttempt)>,
    /// What its tool's declared check has found, in order.
    pub checks: Vec<CheckRecord>,
    /// What it is known to have done. An attempt that is made again may act again.
    pub side_effects: Vec<SideEffect>,
    /// What `rebound mcp` saw of it, if that stood before its tool.
    pub tool_side: Option<ToolSide>,
    /// What the user has still to decide. It stays if the run ends first.
    pub awaits: Option<PendingDecision>,
    /// What the user has decided about it, in order.
    pub choices: Vec<Choice>,
    /// Whether the user was asked about sending it although it may have happened.
    pub(super) was_asked_again: bool,
    /// Its one result, once it has finished.
    pub result: Option<CallResult>,
    /// When it got that result.
    pub finished: Option<Timestamp>,
}

/// An attempt at a tool that failed in a way that may pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedAttempt {
    /// How it failed.
    pub kind: FailureKind,
    /// The cause, in words.
    pub detail: String,
    /// The wait before the next attempt, or `None` if there was to be none.
    pub retry_in_ms: Option<u64>,
}

/// What a paused call needs the user to decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PendingDecision {
    /// The user must say what to do about a tool that stays unavailable.
    WhatNext,
    /// The user must allow or refuse a call that changes something.
    Consent,
    /// The user must say whether a write that may have happened is to be sent again.
    Repeat,
}

/// What the user decides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    /// The tool is tried again.
    Retry,
    /// The run goes on without the result.
    Skip,
    /// This text stands in for the tool's result.
    Supply(String),
    /// The call may run.
    Allow,
    /// The call must not run.
    Refuse,
}

/// How a call has ended, and what the model was told about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallResult {
    /// How well it went.
    pub status: Status,
    /// Why the tool itself gave nothing. It is also set when a fallback stood in.
    pub failure: Option<FailureKind>,
    /// How it is known whether the tool failed.
    #[serde(default, skip_serializing_if = "KnownFrom::is_tool")]
    pub known_from: KnownFrom,
    /// The exact text that the model was told.
    pub text: String,
    /// The value alone, without the notes that `text` adds.
    pub output: Option<String>,
    /// What the tool really gave, if a staged fault spoiled it. The model never sees this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub true_output: Option<String>,
    /// The call to another tool that gave the output, if one stood in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stand_in: Option<Invocation>,
    /// The call after its repairs, or `None` if it never passed the checks.
    pub checked: Option<Invocation>,
    /// The changes that defences made to the call.
    pub repairs: Vec<Repair>,
    /// The defences that acted.
    pub defences: Vec<Defence>,
    /// The staged faults that struck it.
    pub injected: Vec<FaultKind>,
    /// How much longer the circuit breaker was to keep calls from the tool, if it kept this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breaker_ms: Option<u64>,
    /// A hash that is equal for calls that tell the model the same thing.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub fingerprint: String,
}

/// How it is known whether a tool failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KnownFrom {
    /// The tool or a staged fault has said so, or nothing suggests a failure.
    #[default]
    Tool,
    /// The failure was guessed from the wording of the result.
    Guess,
    /// The user has corrected what Rebound took the result for.
    User,
}

impl KnownFrom {
    fn is_tool(&self) -> bool {
        *self == Self::Tool
    }
}

/// How well a call went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The tool answered the call as it was written.
    Ok,
    /// The tool answered once a defence had mended the call.
    Repaired,
    /// A fallback, another tool or the user stood in for the tool.
    Degraded,
    /// The call has no output.
    #[default]
    Error,
}

/// Why a tool gave nothing for a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// No tool on offer has that name.
    UnknownTool,
    /// The arguments are unreadable, or do not fit the tool's schema.
    BadArguments,
    /// A number was expected, and the value could not be read as one.
    TypeDrift,
    /// The arguments are well formed, and the tool has no answer for them.
    BadInput,
    /// The tool answered, and its answer reports a failure.
    Declined,
    /// An id that the model can only have guessed kept the call from its tool.
    Unsourced,
    /// The same change was already made, or may have been.
    Repeated,
    /// A defence made the call, and it changed the state, so the change was taken back.
    Undone,
    /// The user did not allow it.
    Refused,
    /// The tool or its service is down.
    Unavailable,
    /// The tool refuses more calls for now.
    RateLimited,
    /// The tool did not answer in time.
    TimedOut,
    /// The request may have arrived, and its reply did not.
    Broken,
    /// The circuit breaker kept the call from the tool.
    Skipped,
    /// The tool failed in a way that it had not planned for.
    Unexpected,
    /// The run ended first.
    NotRun,
}

/// One change that a defence has made to a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    /// The defence that made it.
    pub defence: Defence,
    /// What was changed: "tool name", "argument name", or an argument's name for its value.
    pub subject: String,
    /// What the model wrote.
    pub from: String,
    /// What it became.
    pub to: String,
}

/// Where a call stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallState {
    /// It waits behind another call of the same reply.
    Waiting,
    /// It is under way.
    Running,
    /// It waits for the user's choice.
    Paused,
    /// The tool has answered it as it was written.
    Ok,
    /// The tool has answered it after a repair.
    Repaired,
    /// A cached value has stood in for the tool.
    Cached,
    /// Another tool has answered in its tool's place.
    Switched,
    /// The user gave the result.
    Supplied,
    /// It has failed, in this way if the trace says so.
    Failed(Option<FailureKind>),
    /// The run ended while it was under way.
    CutShort,
    /// The run ended before its turn.
    NotRun,
}

impl Call {
    pub(super) fn new(call: &ToolCall) -> Self {
        Self { id: call.id.clone(), asked: call.function.clone(), ..Self::default() }
    }

    /// Gives the call as it ran, or as it was asked for if it never did.
    pub fn invocation(&self) -> &Invocation {
        self.result.as_ref().and_then(|result| result.checked.as_ref()).or(self.amended.as_ref()).unwrap_or(&self.asked)
    }

    /// Gives a hash that is equal for calls that tell the model the same thing. It is empty until the call has
    /// finished.
    pub fn fingerprint(&self) -> &str {
        self.result.as_ref().map_or("", |result| &result.fingerprint)
    }

    /// Writes the call as it was asked for, for people. Where an argument's name or type was the trouble, those show
    /// too.
    pub fn signature(&self) -> String {
        let is_malformed = matches!(self.failure(), Some(FailureKind::BadArguments | FailureKind::TypeDrift))
            || self.result.as_ref().is_some_and(|result| !result.repairs.is_empty());
        if !is_malformed {
            return self.asked.signature();
        }
        let named = |(name, value)| format!("{name}: {}", canonical(value));
        let arguments: Vec<String> = by_name(&self.asked.arguments).into_iter().map(named).collect();
        format!("{}({})", clip(&self.asked.name, 64), clip(&arguments.join(", "), 100))
    }

    /// Gives how well it went, once it has finished.
    pub fn status(&self) -> Option<Status> {
        self.result.as_ref().map(|result| result.status)
    }

    /// Gives the reason why its tool gave nothing, if it has finished that way.
    pub fn failure(&self) -> Option<FailureKind> {
        self.result.as_ref()?.failure
    }

    /// Gives the value that the tool or a stand-in gave, without any notes.
    pub fn output(&self) -> Option<&str> {
        self.result.as_ref()?.output.as_deref()
    }

    /// Gives the call to another tool that answered in its place, if one did.
    pub fn stand_in(&self) -> Option<&Invocation> {
        self.result.as_ref()?.stand_in.as_ref()
    }

    /// Gives how long it took, unless it is unfinished or was imported without times.
    pub fn duration(&self) -> Option<Duration> {
        Some(self.finished.filter(|at| *at != Timestamp::default())?.since(self.started?))
    }

    /// Whether it passed the checks of its name and arguments.
    pub fn reached_tool(&self) -> bool {
        self.result.as_ref().is_some_and(|result| result.checked.is_some())
    }

    /// Whether any attempt was made at it.
    pub fn was_tried(&self) -> bool {
        self.reached_tool() && !matches!(self.failure(), Some(FailureKind::Skipped | FailureKind::Refused))
    }

    /// Whether its tool was out of order, and no other tool answered in its place.
    pub fn was_left_down(&self) -> bool {
        self.stand_in().is_none()
            && self.failure().is_some_and(|kind| kind.is_transient() || kind == FailureKind::Unexpected)
    }

    /// Whether the tool worked, and had nothing for these arguments.
    pub fn was_refused(&self) -> bool {
        matches!(self.failure(), Some(FailureKind::BadInput | FailureKind::Declined))
    }

    /// Whether the tool may have been at work, and never said what came of it. A plain refusal is an outcome,
    /// unless the tool has changed the state all the same.
    pub fn gave_no_outcome(&self) -> bool {
        let has_doubt = self.changed_state() || self.had_doubtful_attempt();
        match self.state() {
            CallState::Running | CallState::CutShort => has_doubt || self.awaits.is_none(),
            CallState::Failed(_) | CallState::Paused if self.is_ruled_out() => false,
            CallState::Failed(kind) => has_doubt || kind.is_some_and(FailureKind::leaves_doubt),
            CallState::Cached | CallState::Switched | CallState::Paused => has_doubt,
            CallState::Waiting | CallState::NotRun | CallState::Ok | CallState::Repaired | CallState::Supplied => false,
        }
    }

    /// Whether it was in doubt at any time, even if a later attempt settled that.
    pub fn met_doubt(&self) -> bool {
        self.gave_no_outcome() || self.is_ruled_out() || self.is_confirmed() || self.had_doubtful_attempt()
    }

    /// Whether any attempt at it failed in a way that leaves open whether the tool acted.
    pub(crate) fn had_doubtful_attempt(&self) -> bool {
        self.failed_attempts.iter().any(|(_, attempt)| attempt.kind.leaves_doubt())
    }

    /// Whether the user let it go although the same write may have happened.
    pub fn was_allowed_again(&self) -> bool {
        self.was_asked_again && self.choices.first() == Some(&Choice::Allow)
    }

    /// Whether the agent was given a lookup's result with its error, from which it could tell what came of it.
    pub(crate) fn came_with_a_lookup(&self) -> bool {
        self.tool_side.as_ref().is_some_and(|side| side.lookup.is_some())
    }

    /// Whether its tool said that it was carried out.
    pub fn succeeded(&self) -> bool {
        matches!(self.status(), Some(Status::Ok | Status::Repaired))
    }

    /// Whether any attempt at it has left a change in the state.
    pub(crate) fn changed_state(&self) -> bool {
        self.side_effects.iter().any(|effect| !effect.changes.is_empty())
    }

    /// Whether this defence had a part in its result.
    pub(crate) fn was_handled_by(&self, defence: Defence) -> bool {
        self.result.as_ref().is_some_and(|result| result.defences.contains(&defence))
    }

    /// Whether its result was fenced off as data.
    pub(crate) fn is_fenced(&self) -> bool {
        self.was_handled_by(Defence::MarkAsData)
    }

    /// Whether a staged fault has silently changed its result.
    pub fn is_corrupted(&self) -> bool {
        self.result.as_ref().is_some_and(|result| result.true_output.is_some())
    }

    /// Whether the user gave its result.
    pub fn is_supplied(&self) -> bool {
        matches!(self.choices.last(), Some(Choice::Supply(_)))
    }

    /// Works out where it stands.
    pub fn state(&self) -> CallState {
        match self.status() {
            None if self.awaits.is_some() => CallState::Paused,
            None if self.started.is_some() => CallState::Running,
            None => CallState::Waiting,
            Some(Status::Ok) => CallState::Ok,
            Some(Status::Repaired) => CallState::Repaired,
            Some(Status::Degraded) if self.is_supplied() => CallState::Supplied,
            Some(Status::Degraded) if self.stand_in().is_some() => CallState::Switched,
            Some(Status::Degraded) => CallState::Cached,
            Some(Status::Error) => match self.failure() {
                Some(FailureKind::NotRun) if self.started.is_some() => CallState::CutShort,
                Some(FailureKind::NotRun) => CallState::NotRun,
                failure => CallState::Failed(failure),
            },
        }
    }

    /// Whether it has ended in an error. A call that the run's end cut short did not fail.
    pub fn has_failed(&self) -> bool {
        matches!(self.state(), CallState::Failed(_))
    }

    /// Lists the faults that have struck it so far.
    pub fn injected(&self) -> Vec<FaultKind> {
        distinct(self.struck.iter().chain(self.result.iter().flat_map(|result| &result.injected)).copied())
    }

    /// Whether the user skipped or refused it. The model is told of that under any policy.
    pub fn was_skipped_by_user(&self) -> bool {
        matches!(self.choices.last(), Some(Choice::Skip | Choice::Refuse))
    }

    /// Counts how often the tool was tried again.
    pub fn retries(&self) -> usize {
        self.failed_attempts.iter().filter(|(_, attempt)| attempt.retry_in_ms.is_some()).count()
    }

    /// Gives the value that the check found just before the write was last tried, or `None` if it found none to go by.
    pub(crate) fn value_before(&self) -> Option<&Option<String>> {
        let mut newest_first = self.checks.iter().rev();
        newest_first.find_map(|check| if let CheckResult::Before(value) = &check.finding { Some(value) } else { None })
    }

    /// Gives the lookup that has shown a change, unless another has been made since.
    pub(crate) fn confirming_lookup(&self) -> Option<&Invocation> {
        let last = self.checks.last().filter(|check| matches!(check.finding, CheckResult::Happened(_)))?;
        Some(&last.lookup)
    }

    /// Whether its check has shown that it happened, although no reply came.
    pub fn is_confirmed(&self) -> bool {
        self.confirming_lookup().is_some() && self.succeeded()
    }

    /// Whether its check has shown that it did not happen. A change in the state outweighs that.
    pub(crate) fn is_ruled_out(&self) -> bool {
        self.checks.last().is_some_and(|check| check.finding == CheckResult::NotHappened) && !self.changed_state()
    }
}

impl CallResult {
    /// Works out and stores the fingerprint. `call` is the checked call, or the one asked for if it was refused.
    pub fn take_fingerprint(&mut self, call: &Invocation, tools: &dyn ToolCatalogue) {
        let is_steady = tools.metadata(&call.name).is_some_and(|metadata| metadata.steady);
        let output = self.output.as_deref().filter(|_| !is_steady).unwrap_or_default();
        let stage = if self.checked.is_some() { "ran" } else { "refused" };
        let call = call.without_idempotency_key();
        // Two changes are only the same if they are spelled the same.
        let changes = tools.metadata(&call.name).is_some_and(|metadata| metadata.effect != Effect::Reads);
        let exact = if changes { canonical(&call.arguments.clone().into()) } else { String::new() };
        let hash = SipHasher13::new().hash(format!("{stage} {}{exact}{output}", tools.call_key(&call)).as_bytes());
        self.fingerprint = format!("{hash:016x}");
    }

    /// Makes the result of a write that was under way when its run ended, for when Safe writes is on.
    pub(crate) fn may_have_run() -> Self {
        let text =
            "Error: the run ended during this call, so it may have happened. Do not repeat it unless the user asks.";
        Self { text: text.into(), defences: vec![Defence::SafeWrites], ..Self::not_run() }
    }

    /// Makes the result of a call that had not finished when its run ended.
    pub fn not_run() -> Self {
        let text = "Error: the run ended before this call finished. It has no result.".into();
        Self { failure: Some(FailureKind::NotRun), text, ..Self::default() }
    }
}

impl Status {
    /// Gives the word for it in the page's `data-status`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Repaired => "repaired",
            Self::Degraded => "degraded",
            Self::Error => "error",
        }
    }
}

impl FailureKind {
    /// Whether the tool may have acted all the same.
    pub fn leaves_doubt(self) -> bool {
        matches!(self, Self::TimedOut | Self::Broken | Self::Unexpected)
    }

    /// Whether repeating the identical call could succeed.
    pub fn is_transient(self) -> bool {
        match self {
            Self::Unavailable | Self::RateLimited | Self::TimedOut | Self::Broken | Self::Skipped => true,
            Self::UnknownTool | Self::BadArguments | Self::TypeDrift | Self::BadInput | Self::Declined => false,
            Self::Unsourced | Self::Repeated | Self::Undone | Self::Refused | Self::Unexpected | Self::NotRun => false,
        }
    }
}
