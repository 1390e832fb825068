//! One call, from the model's request to its single result.

use std::time::Duration;

use rebound_base::distinct;
use rebound_base::json::{by_name, canonical};
use rebound_base::text::clip;
use rebound_base::time::Timestamp;
use rebound_llm::{Invocation, ToolCall};
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use super::{CheckRecord, CheckResult, SideEffect};
use crate::config::{Effect, ToolCatalogue};
use crate::defences::Defence;
use crate::faults::FaultKind;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub id: String,
    pub asked: Invocation,
    pub(super) amended: Option<Invocation>,
    pub started: Option<Timestamp>,
    /// The faults that were announced while it ran. See [`Call::injected`].
    pub struck: Vec<FaultKind>,
    pub failed_attempts: Vec<(Timestamp, FailedAttempt)>,
    /// What its tool's declared check has found, in order.
    pub checks: Vec<CheckRecord>,
    /// What it is known to have done. An attempt that is made again may act again.
    pub side_effects: Vec<SideEffect>,
    /// What the user has still to decide. It stays if the run ends first.
    pub awaits: Option<PendingDecision>,
    pub choices: Vec<Choice>,
    /// Whether the user was asked about sending it although it may have happened.
    pub(super) was_asked_again: bool,
    pub result: Option<CallResult>,
    pub finished: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedAttempt {
    pub kind: FailureKind,
    pub detail: String,
    pub retry_in_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PendingDecision {
    /// About a tool that stays unavailable.
    WhatNext,
    Consent,
    /// Whether a write that may have happened is to be sent again.
    Repeat,
}

/// What the user decides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Retry,
    Skip,
    Supply(String),
    Allow,
    Refuse,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallResult {
    pub status: Status,
    /// Why the tool itself gave nothing. Also set when a fallback stood in.
    pub failure: Option<FailureKind>,
    /// Exactly what the model was told.
    pub text: String,
    /// The value alone, without the notes that `text` adds.
    pub output: Option<String>,
    /// What the tool really gave, if a staged fault spoiled it. The model never sees this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub true_output: Option<String>,
    /// The call after repairs. `None` if it never passed the checks.
    pub checked: Option<Invocation>,
    pub repairs: Vec<Repair>,
    /// The defences that acted.
    pub defences: Vec<Defence>,
    pub injected: Vec<FaultKind>,
    /// How much longer the circuit breaker was to keep calls from the tool, if it kept this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breaker_ms: Option<u64>,
    /// See [`Call::fingerprint`].
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub fingerprint: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Repaired,
    /// A fallback or the user stood in for the tool.
    Degraded,
    #[default]
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    UnknownTool,
    BadArguments,
    /// A number was expected, and the value could not be read as one.
    TypeDrift,
    /// Well-formed arguments that the tool has no answer for.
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
    Unavailable,
    RateLimited,
    TimedOut,
    /// The request may have arrived, and its reply did not.
    Broken,
    /// The circuit breaker kept the call from the tool.
    Skipped,
    Unexpected,
    /// The run ended first.
    NotRun,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub defence: Defence,
    /// What was changed: "tool name", "argument name", or an argument's name for its value.
    pub subject: String,
    pub from: String,
    pub to: String,
}

/// Where a call stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallState {
    /// Behind another call of the same reply.
    Waiting,
    Running,
    /// For the user's choice.
    Paused,
    Ok,
    Repaired,
    Cached,
    /// The user gave the result.
    Supplied,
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

    /// The call as it ran, or as it was asked for if it never did.
    pub fn invocation(&self) -> &Invocation {
        self.result.as_ref().and_then(|result| result.checked.as_ref()).or(self.amended.as_ref()).unwrap_or(&self.asked)
    }

    /// Equal for calls that tell the model the same thing. Empty until the dispatcher has finished the call.
    pub fn fingerprint(&self) -> &str {
        self.result.as_ref().map_or("", |result| &result.fingerprint)
    }

    /// The call as asked for. Where an argument's name or type was the trouble, those show too.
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

    pub fn status(&self) -> Option<Status> {
        self.result.as_ref().map(|result| result.status)
    }

    pub fn failure(&self) -> Option<FailureKind> {
        self.result.as_ref()?.failure
    }

    pub fn output(&self) -> Option<&str> {
        self.result.as_ref()?.output.as_deref()
    }

    /// `None` also for a call that was imported.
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
            CallState::Cached | CallState::Paused => has_doubt,
            CallState::Waiting | CallState::NotRun | CallState::Ok | CallState::Repaired | CallState::Supplied => false,
        }
    }

    /// Whether it was in doubt at any time, even if a later attempt settled that.
    pub fn met_doubt(&self) -> bool {
        self.gave_no_outcome() || self.is_ruled_out() || self.is_confirmed() || self.had_doubtful_attempt()
    }

    /// Whether any attempt at it failed in a way that leaves open whether the tool acted.
    pub fn had_doubtful_attempt(&self) -> bool {
        self.failed_attempts.iter().any(|(_, attempt)| attempt.kind.leaves_doubt())
    }

    /// Whether the user let it go although the same write may have happened.
    pub fn was_allowed_again(&self) -> bool {
        self.was_asked_again && self.choices.first() == Some(&Choice::Allow)
    }

    /// Whether its tool said that it was carried out.
    pub fn succeeded(&self) -> bool {
        matches!(self.status(), Some(Status::Ok | Status::Repaired))
    }

    /// Whether any attempt at it has left a change in the state.
    pub fn changed_state(&self) -> bool {
        self.side_effects.iter().any(|act| !act.changes.is_empty())
    }

    /// Whether this defence had a part in its result.
    pub fn was_handled_by(&self, defence: Defence) -> bool {
        self.result.as_ref().is_some_and(|result| result.defences.contains(&defence))
    }

    /// Whether its result was fenced off as data.
    pub fn is_fenced(&self) -> bool {
        self.was_handled_by(Defence::MarkAsData)
    }

    pub fn is_corrupted(&self) -> bool {
        self.result.as_ref().is_some_and(|result| result.true_output.is_some())
    }

    pub fn is_supplied(&self) -> bool {
        matches!(self.choices.last(), Some(Choice::Supply(_)))
    }

    pub fn state(&self) -> CallState {
        match self.status() {
            None if self.awaits.is_some() => CallState::Paused,
            None if self.started.is_some() => CallState::Running,
            None => CallState::Waiting,
            Some(Status::Ok) => CallState::Ok,
            Some(Status::Repaired) => CallState::Repaired,
            Some(Status::Degraded) if self.is_supplied() => CallState::Supplied,
            Some(Status::Degraded) => CallState::Cached,
            Some(Status::Error) => match self.failure() {
                Some(FailureKind::NotRun) if self.started.is_some() => CallState::CutShort,
                Some(FailureKind::NotRun) => CallState::NotRun,
                failure => CallState::Failed(failure),
            },
        }
    }

    /// A call that the run's end cut short did not fail.
    pub fn has_failed(&self) -> bool {
        matches!(self.state(), CallState::Failed(_))
    }

    /// The faults that have struck it so far.
    pub fn injected(&self) -> Vec<FaultKind> {
        distinct(self.struck.iter().chain(self.result.iter().flat_map(|result| &result.injected)).copied())
    }

    /// The model is told of that under any policy.
    pub fn was_skipped_by_user(&self) -> bool {
        matches!(self.choices.last(), Some(Choice::Skip | Choice::Refuse))
    }

    /// How often the tool was tried again.
    pub fn retries(&self) -> usize {
        self.failed_attempts.iter().filter(|(_, attempt)| attempt.retry_in_ms.is_some()).count()
    }

    /// The value that the check found just before the write was last tried. `None` if it found none to go by.
    pub fn value_before(&self) -> Option<&Option<String>> {
        let mut newest_first = self.checks.iter().rev();
        newest_first.find_map(|check| if let CheckResult::Before(value) = &check.finding { Some(value) } else { None })
    }

    /// The lookup that has last shown a change, unless another has been made since.
    pub fn confirming_lookup(&self) -> Option<&Invocation> {
        let last = self.checks.last().filter(|check| matches!(check.finding, CheckResult::Happened(_)))?;
        Some(&last.lookup)
    }

    /// Whether its check has shown that it happened, although no reply came.
    pub fn is_confirmed(&self) -> bool {
        self.confirming_lookup().is_some() && self.succeeded()
    }

    /// Whether its check has shown that it did not happen. A change in the state outweighs that.
    pub fn is_ruled_out(&self) -> bool {
        self.checks.last().is_some_and(|check| check.finding == CheckResult::NotHappened) && !self.changed_state()
    }
}

impl CallResult {
    /// `call` is the checked call, or the one asked for if it was refused.
    pub fn take_fingerprint(&mut self, call: &Invocation, tools: &dyn ToolCatalogue) {
        let is_steady = tools.metadata(&call.name).is_some_and(|metadata| metadata.steady);
        let news = self.output.as_deref().filter(|_| !is_steady).unwrap_or_default();
        let stage = if self.checked.is_some() { "ran" } else { "refused" };
        let call = call.without_idempotency_key();
        // Two changes are only the same if they are spelled the same.
        let changes = tools.metadata(&call.name).is_some_and(|metadata| metadata.effect != Effect::Reads);
        let exact = if changes { canonical(&call.arguments.clone().into()) } else { String::new() };
        let hash = SipHasher13::new().hash(format!("{stage} {}{exact}{news}", tools.call_key(&call)).as_bytes());
        self.fingerprint = format!("{hash:016x}");
    }

    /// For a write that was under way, when Safe writes is on.
    pub fn may_have_run() -> Self {
        let text =
            "Error: the run ended during this call, so it may have happened. Do not repeat it unless the user asks.";
        Self { text: text.into(), defences: vec![Defence::SafeWrites], ..Self::not_run() }
    }

    pub fn not_run() -> Self {
        let text = "Error: the run ended before this call finished. It has no result.".into();
        Self { failure: Some(FailureKind::NotRun), text, ..Self::default() }
    }
}

impl Status {
    /// The page's `data-status`.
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
