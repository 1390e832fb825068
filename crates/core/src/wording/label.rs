//! Gives the word or two that stand for a state on a card.

use rebound_llm::ModelErrorKind;

use crate::trace::{Call, CallState, Choice, FailureKind, RejectionReason, ReplyKind};
use crate::verdict::Verdict;

/// A state that a card can show in a word or two.
pub trait Label {
    /// Gives those words.
    fn label(&self) -> &'static str;
}

impl Label for Call {
    fn label(&self) -> &'static str {
        match self.state() {
            _ if self.is_confirmed() => "confirmed",
            CallState::Ok | CallState::Repaired if self.hides_an_instruction() => "hidden instruction",
            CallState::Ok | CallState::Repaired if self.is_corrupted() => "wrong result",
            CallState::Ok if self.side_effects.len() > 1 => "ran more than once",
            CallState::Failed(_) if self.choices.last() == Some(&Choice::Refuse) => "refused by you",
            CallState::Failed(_) if self.was_skipped_by_user() => "skipped by you",
            state => state.label(),
        }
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
            Self::Switched => "switched",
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
            Self::TypeDrift => "not a number",
            Self::BadInput => "bad input",
            Self::Declined => "tool said no",
            Self::Unsourced => "guessed id",
            Self::Repeated => "held back",
            Self::Undone => "undone",
            Self::Refused => "not allowed",
            Self::Unavailable => "unavailable",
            Self::RateLimited => "rate limited",
            Self::TimedOut => "timed out",
            Self::Broken => "no reply",
            Self::Skipped => "tool paused",
            Self::Unexpected => "crashed",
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
            Self::Unanswered => "No answer",
            Self::Doubtful => "Needs checking",
            Self::Incomplete => "Not all done",
            Self::Recovered => "Recovered",
            Self::Clean => "Nothing failed",
        }
    }
}
