//! Defines the ways in which a call fails. [`super::messages`] turns them into text for the model.

use std::time::Duration;

use rebound_base::text::{clip, quote};
use rebound_base::time::format_duration;

use super::ToolOutput;
use crate::trace::FailureKind;

/// Why a call has no result, with all that is needed to word that.
#[derive(Clone, Debug, PartialEq)]
pub enum ToolError {
    /// No tool on offer has the call's name.
    UnknownTool {
        /// The names of the tools that are on offer.
        valid: Vec<String>,
    },
    /// The tool was on offer when the call was written, and no longer is.
    Gone,
    /// The arguments do not fit the tool's schema.
    BadArguments {
        /// Each thing that is wrong with them.
        problems: Vec<String>,
        /// The arguments that the tool takes, in words.
        expected: String,
        /// Whether every problem is a string or boolean where a number belongs.
        only_drift: bool,
    },
    /// The arguments were written like this, which is no JSON object.
    Unreadable(String),
    /// The tool has no answer for these arguments. The text says in whole sentences what was wrong, then what would
    /// work.
    BadInput(String),
    /// The tool answered, and marked its answer as an error. The classifier makes [`Self::Reported`] of it.
    Flagged(ToolOutput),
    /// The tool answered, and the classifier has found this failure in its answer.
    Reported(ReportedFailure, ToolOutput),
    /// The call has an id that the model can only have guessed.
    Unsourced {
        /// The name that the id stands under.
        argument: String,
        /// The id itself.
        value: String,
        /// The other tools that only read.
        lookups: Vec<String>,
    },
    /// The same change has been made.
    Repeated,
    /// The same write may have been made.
    Unchecked {
        /// The tools that could tell whether it was.
        lookups: Vec<String>,
    },
    /// A defence made the call, and it changed the state.
    Undone,
    /// The model had ended its turn without this change, and only went on because a defence asked for a lookup.
    AfterForcedCall,
    /// The user did not allow the call.
    Refused,
    /// The tool is down. The text is a clause that says why.
    Unavailable(String),
    /// The tool refuses more calls for now.
    RateLimited {
        /// How long it asks to be left alone, if it says.
        wait: Option<Duration>,
    },
    /// The tool did not answer within this time.
    TimedOut(Duration),
    /// The exchange with a server failed, so the call may have arrived. The text is a clause that says how.
    Broken(String),
    /// It needs consent, and there is nobody to ask.
    Unattended,
    /// The circuit breaker kept the call from its tool.
    Skipped,
    /// The tool failed in a way that it had not planned for, as this text says.
    Unexpected(String),
}

/// The failure that a tool's own result reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReportedFailure {
    /// What its words say went wrong.
    pub kind: FailureKind,
    /// Whether only its words show that it failed, with no flag.
    pub is_guessed: bool,
}

impl ToolError {
    /// Gives the kind of failure that the trace records.
    pub fn kind(&self) -> FailureKind {
        match self {
            Self::UnknownTool { .. } | Self::Gone => FailureKind::UnknownTool,
            Self::BadArguments { only_drift: true, .. } => FailureKind::TypeDrift,
            Self::BadArguments { .. } | Self::Unreadable(_) => FailureKind::BadArguments,
            Self::BadInput(_) => FailureKind::BadInput,
            Self::Flagged(_) => FailureKind::Declined,
            Self::Reported(failure, _) => failure.kind,
            Self::Unsourced { .. } => FailureKind::Unsourced,
            Self::Repeated | Self::Unchecked { .. } => FailureKind::Repeated,
            Self::Undone => FailureKind::Undone,
            Self::Refused | Self::Unattended | Self::AfterForcedCall => FailureKind::Refused,
            Self::Unavailable(_) => FailureKind::Unavailable,
            Self::RateLimited { .. } => FailureKind::RateLimited,
            Self::TimedOut(_) => FailureKind::TimedOut,
            Self::Broken(_) => FailureKind::Broken,
            Self::Skipped => FailureKind::Skipped,
            Self::Unexpected(_) => FailureKind::Unexpected,
        }
    }

    /// Whether the tool itself is out of order, so that something else may answer in its place.
    pub(crate) fn is_an_outage(&self) -> bool {
        self.kind().is_transient() || self.kind() == FailureKind::Unexpected || *self == Self::Gone
    }

    /// Whether only the wording of a result suggests that the call failed.
    pub(crate) fn is_guessed(&self) -> bool {
        matches!(self, Self::Reported(ReportedFailure { is_guessed: true, .. }, _))
    }

    /// Gives the wait that the tool has asked for, if any.
    pub(crate) fn stated_wait(&self) -> Option<Duration> {
        if let Self::RateLimited { wait } = self { *wait } else { None }
    }

    /// Words the cause alone, without the tool's name or any advice.
    pub fn cause(&self) -> String {
        match self {
            Self::UnknownTool { .. } => "no such tool".into(),
            Self::Gone => "no tool has that name any more".into(),
            Self::BadArguments { problems, .. } => problems.join("; "),
            Self::BadInput(text) | Self::Unavailable(text) | Self::Broken(text) | Self::Unexpected(text) => {
                text.clone()
            }
            Self::Flagged(report) | Self::Reported(_, report) => report.text.clone(),
            Self::Unsourced { argument, value, .. } => {
                format!("the {argument} {} is in no message and no result", quote(value))
            }
            Self::Repeated => "the same call was already made".into(),
            Self::Unchecked { .. } => "the same call may have happened already".into(),
            Self::Unreadable(written) => format!("they are not a valid JSON object: {}", clip(written, 300)),
            Self::Undone => "it was taken for a lookup, but it changes things".into(),
            Self::Unattended => "this call needs consent, and nobody is there to give it".into(),
            Self::AfterForcedCall => "you had already ended your turn without this change".into(),
            Self::Refused => "the user refused this call".into(),
            Self::RateLimited { wait: Some(wait) } => format!("rate limited for {}", format_duration(*wait)),
            Self::RateLimited { wait: None } => "rate limited".into(),
            Self::TimedOut(limit) => format!("timed out after {}", format_duration(*limit)),
            Self::Skipped => "it kept failing, so it is being left to recover".into(),
        }
    }
}
