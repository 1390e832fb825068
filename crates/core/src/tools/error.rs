//! The ways in which a call fails. `wording` turns them into text for the model.

use std::time::Duration;

use rebound_base::text::{clip, quote};
use rebound_base::time::format_duration;

use super::ToolOutput;
use crate::trace::FailureKind;

#[derive(Clone, Debug, PartialEq)]
pub enum ToolError {
    UnknownTool {
        valid: Vec<String>,
    },
    BadArguments {
        problems: Vec<String>,
        expected: String,
        only_drift: bool,
    },
    /// The arguments, which are no JSON object.
    Unreadable(String),
    /// Whole sentences: what was wrong, then what would work.
    BadInput(String),
    /// The tool answered, and its answer reports a failure.
    Declined(ToolOutput),
    Unsourced {
        argument: String,
        value: String,
        /// The other tools that only read.
        lookups: Vec<String>,
    },
    /// The same change has been made.
    Repeated,
    /// The same write may have been made. `lookups` are the tools that could tell.
    Unchecked {
        lookups: Vec<String>,
    },
    /// A defence made the call, and it changed the state.
    Undone,
    Refused,
    /// A clause that says why.
    Unavailable(String),
    RateLimited {
        wait: Option<Duration>,
    },
    TimedOut(Duration),
    /// A clause that says how the exchange with a server failed.
    Broken(String),
    /// It needs consent, and there is nobody to ask.
    Unattended,
    Skipped,
    Unexpected(String),
}

impl ToolError {
    pub fn kind(&self) -> FailureKind {
        match self {
            Self::UnknownTool { .. } => FailureKind::UnknownTool,
            Self::BadArguments { only_drift: true, .. } => FailureKind::TypeDrift,
            Self::BadArguments { .. } | Self::Unreadable(_) => FailureKind::BadArguments,
            Self::BadInput(_) => FailureKind::BadInput,
            Self::Declined(_) => FailureKind::Declined,
            Self::Unsourced { .. } => FailureKind::Unsourced,
            Self::Repeated | Self::Unchecked { .. } => FailureKind::Repeated,
            Self::Undone => FailureKind::Undone,
            Self::Refused | Self::Unattended => FailureKind::Refused,
            Self::Unavailable(_) => FailureKind::Unavailable,
            Self::RateLimited { .. } => FailureKind::RateLimited,
            Self::TimedOut(_) => FailureKind::TimedOut,
            Self::Broken(_) => FailureKind::Broken,
            Self::Skipped => FailureKind::Skipped,
            Self::Unexpected(_) => FailureKind::Unexpected,
        }
    }

    pub fn stated_wait(&self) -> Option<Duration> {
        if let Self::RateLimited { wait } = self { *wait } else { None }
    }

    pub fn cause(&self) -> String {
        match self {
            Self::UnknownTool { .. } => "no such tool".into(),
            Self::BadArguments { problems, .. } => problems.join("; "),
            Self::BadInput(text)
            | Self::Declined(ToolOutput { text, .. })
            | Self::Unavailable(text)
            | Self::Broken(text)
            | Self::Unexpected(text) => text.clone(),
            Self::Unsourced { argument, value, .. } => {
                format!("the {argument} {} is in no message and no result", quote(value))
            }
            Self::Repeated => "the same call was already made".into(),
            Self::Unchecked { .. } => "the same call may have happened already".into(),
            Self::Unreadable(written) => format!("they are not a valid JSON object: {}", clip(written, 300)),
            Self::Undone => "it was taken for a lookup, but it changes things".into(),
            Self::Unattended => "this call needs consent, and nobody is there to give it".into(),
            Self::Refused => "the user refused this call".into(),
            Self::RateLimited { wait: Some(wait) } => format!("rate limited for {}", format_duration(*wait)),
            Self::RateLimited { wait: None } => "rate limited".into(),
            Self::TimedOut(limit) => format!("timed out after {}", format_duration(*limit)),
            Self::Skipped => "it kept failing, so it is being left to recover".into(),
        }
    }
}
