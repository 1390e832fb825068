//! Gives the word or two that stand for a state on a card.

use rebound_llm::ModelErrorKind;

use crate::trace::{Call, CallState, FailureKind, RejectionReason, ReplyKind};
use crate::verdict::Verdict;

/// A state that a card can show in a word or two.
pub trait Label {
    /// Gives those words.
    fn label(&self) -> &'static str;
}

impl Label for Call {
    fn label(&self) -> &'static str {
        if self.is_confirmed() { "confirmed" } else { self.state().label() }
    }
}

impl Label for CallState {
    fn label(&self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Paused => "your turn",
            Self::Ok => "ok",
            Self::Repaired => "repaired",
            Self::Cached => "cached",
            Self::Supplied => "from you",
            Self::Failed(Some(kind)) => kind.label(),
            Self::Failed(None) => "error",
            Self::CutShort => "cut short",
            Self::NotRun => "not run",
        }
    }
}

impl Label for ReplyKind {
    fn label(&self) -> &'static str {
        match self {
            Self::NoReply => "no reply",
            Self::RequestFailed(kind) => kind.label(),
            Self::Rejected(rejection) => rejection.label(),
            Self::Calls => "calls",
            Self::Answer => "answer",
        }
    }
}

impl Label for FailureKind {
    fn label(&self) -> &'static str {
        match self {
            Self::UnknownTool => "unknown tool",
            Self::BadArguments => "bad arguments",
            Self::TypeDrift => "type drift",
            Self::BadInput => "bad input",
            Self::Declined => "declined",
            Self::Unsourced => "guessed id",
            Self::Repeated => "held back",
            Self::Undone => "undone",
            Self::Refused => "refused",
            Self::Unavailable => "unavailable",
            Self::RateLimited => "rate limited",
            Self::TimedOut => "timed out",
            Self::Broken => "no reply",
            Self::Skipped => "skipped",
            Self::Unexpected => "unexpected",
            Self::NotRun => "not run",
        }
    }
}

impl Label for RejectionReason {
    fn label(&self) -> &'static str {
        match self {
            Self::Empty => "empty reply",
            Self::Dropped => "empty reply, call probably dropped",
            Self::OnlyThinking => "empty reply, only thinking",
            Self::Cut => "reply cut off",
            Self::Repeating => "reply repeats itself",
            Self::LeakedCall => "call leaked as text",
            Self::ImitatedResult => "imitated tool result",
            Self::UnparsedCall => "unreadable call",
            Self::UnofferedCall => "call instead of an answer",
            Self::Answer(_) => "draft rejected",
        }
    }
}

impl Label for ModelErrorKind {
    fn label(&self) -> &'static str {
        match self {
            Self::Unreachable => "server unreachable",
            Self::Busy => "server busy",
            Self::Crashed => "server error",
            Self::CutShort => "stream cut short",
            Self::NoFirstByte => "no reply in time",
            Self::Stalled => "stream stalled",
            Self::Overflow => "context window full",
            Self::OutOfMemory => "out of memory",
            Self::ModelMissing => "model not installed",
            Self::NoTools => "model without tools",
            Self::NoThinking => "model cannot think",
            Self::Refused => "request refused",
            Self::UnparsedCall => "unreadable call",
            Self::Repeating => "reply repeats itself",
            Self::BadRequest => "request not understood",
            Self::Garbled => "unreadable response",
        }
    }
}

impl Label for Verdict {
    fn label(&self) -> &'static str {
        match self {
            Self::Unanswered => "Unanswered",
            Self::Doubtful => "Doubtful",
            Self::Incomplete => "Incomplete",
            Self::Recovered => "Recovered",
            Self::Clean => "Clean",
        }
    }
}
