//! One call, from the model's request to its single result.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::json::{Object, by_name, canonical};
use crate::base::text::{clip, plain};
use crate::base::time::Timestamp;
use crate::scenario::{Defence, FaultKind};
use crate::tools::{BUILT_IN_NAMES, cities, currency};

pub type Arguments = Object;

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub id: String,
    pub asked: Invocation,
    pub started: Option<Timestamp>,
    pub failed_attempts: Vec<(Timestamp, FailedAttempt)>,
    pub paused: bool,
    pub choices: Vec<Choice>,
    pub result: Option<CallResult>,
    pub finished: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    pub name: String,
    pub arguments: Arguments,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedAttempt {
    pub kind: FailureKind,
    pub detail: String,
    pub retry_in_ms: Option<u64>,
}

/// What the user decides when a tool stays unavailable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Retry,
    Skip,
    Supply(String),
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
    /// The call after repairs. `None` if it never passed the checks.
    pub checked: Option<Invocation>,
    pub repairs: Vec<Repair>,
    /// The defences that acted.
    pub defences: Vec<Defence>,
    pub injected: Vec<FaultKind>,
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
    Unavailable,
    RateLimited,
    TimedOut,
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
}

impl Call {
    pub(super) fn new(id: String, asked: Invocation) -> Self {
        let (failed_attempts, choices) = (Vec::new(), Vec::new());
        Self { id, asked, started: None, failed_attempts, paused: false, choices, result: None, finished: None }
    }

    /// The call as it ran, or as it was asked for if it never did.
    pub fn invocation(&self) -> &Invocation {
        self.result.as_ref().and_then(|result| result.checked.as_ref()).unwrap_or(&self.asked)
    }

    /// Equal for calls that tell the model the same thing. An own tool, such as a die, may answer one call in many ways.
    pub fn key(&self) -> String {
        self.result.as_ref().map_or_else(|| self.asked.key(), |result| result.key(&self.asked))
    }

    /// The call as asked for. Where an argument's name or type was the trouble, those show too.
    pub fn signature(&self) -> String {
        let is_malformed = matches!(self.failure(), Some(FailureKind::BadArguments | FailureKind::TypeDrift))
            || self.result.as_ref().is_some_and(|result| !result.repairs.is_empty());
        if !is_malformed {
            return self.asked.signature();
        }
        let arguments: Vec<String> = by_name(&self.asked.arguments)
            .into_iter()
            .map(|(name, value)| format!("{name}: {}", canonical(value)))
            .collect();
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

    pub fn duration(&self) -> Option<Duration> {
        Some(self.finished?.since(self.started?))
    }

    pub fn is_supplied(&self) -> bool {
        matches!(self.choices.last(), Some(Choice::Supply(_)))
    }

    pub fn state(&self) -> CallState {
        match self.status() {
            None if self.paused => CallState::Paused,
            None if self.started.is_some() => CallState::Running,
            None => CallState::Waiting,
            Some(Status::Ok) => CallState::Ok,
            Some(Status::Repaired) => CallState::Repaired,
            Some(Status::Degraded) if self.is_supplied() => CallState::Supplied,
            Some(Status::Degraded) => CallState::Cached,
            Some(Status::Error) => CallState::Failed(self.failure()),
        }
    }

    /// How often the tool was tried again.
    pub fn retries(&self) -> usize {
        self.failed_attempts.iter().filter(|(_, attempt)| attempt.retry_in_ms.is_some()).count()
    }
}

impl Invocation {
    pub fn new(name: &str, arguments: Value) -> Self {
        Self { name: name.into(), arguments: arguments.as_object().cloned().unwrap_or_default() }
    }

    pub fn text(&self, argument: &str) -> Option<&str> {
        self.arguments.get(argument)?.as_str()
    }

    /// Equal for calls that differ only in how their arguments are spelled.
    pub fn key(&self) -> String {
        let normal = |value: &Value| match value {
            Value::String(text) => plain(cities::find(text).map_or(text.trim(), |city| city.name)),
            other => other.as_f64().map_or_else(|| canonical(other), |number| number.to_string()),
        };
        let arguments: Vec<_> =
            by_name(&self.arguments).into_iter().map(|(name, value)| (name, normal(value))).collect();
        format!("{}{arguments:?}", self.name)
    }

    /// Short, for people: `convert_currency(50, GBP, JPY)`.
    pub fn signature(&self) -> String {
        format!("{}({})", clip(&self.name, 64), clip(&self.values().join(", "), 80))
    }

    /// What it is about, in words: "London", "50 GBP to JPY".
    pub fn subject(&self) -> String {
        match self.values().as_slice() {
            [amount, from, to] if self.name == currency::NAME => clip(&format!("{amount} {from} to {to}"), 80),
            [] => self.name.clone(),
            values => clip(&values.join(", "), 80),
        }
    }

    fn values(&self) -> Vec<String> {
        by_name(&self.arguments).into_iter().map(|(_, value)| unquoted(value)).collect()
    }
}

impl CallResult {
    pub fn key(&self, asked: &Invocation) -> String {
        let Some(call) = &self.checked else { return format!("refused {}", asked.key()) };
        let is_own = !BUILT_IN_NAMES.contains(&call.name.as_str());
        format!("{}{}", call.key(), self.output.as_deref().filter(|_| is_own).unwrap_or_default())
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
    /// Whether repeating the identical call could succeed.
    pub fn is_transient(self) -> bool {
        match self {
            Self::Unavailable | Self::RateLimited | Self::TimedOut | Self::Skipped => true,
            Self::UnknownTool
            | Self::BadArguments
            | Self::TypeDrift
            | Self::BadInput
            | Self::Unexpected
            | Self::NotRun => false,
        }
    }
}

fn unquoted(value: &Value) -> String {
    value.as_str().map_or_else(|| canonical(value), str::to_owned)
}
