//! The defences, as switches. What each does is in `agent::defences`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Defence {
    ReturnErrors,
    HelpfulErrors,
    CoerceTypes,
    FallBack,
    Retry,
    CircuitBreaker,
    RepairNearMisses,
    CheckReplies,
    BreakLoops,
    CheckAnswer,
    Digest,
    CheckSources,
    AskForCall,
    ReadQuestion,
    SafeWrites,
    ReportFailures,
    MarkAsData,
    AskMe,
    AskBeforeWriting,
    LearnFromFailures,
}

impl Defence {
    pub const ALL: [Self; 20] = [
        Self::ReturnErrors,
        Self::HelpfulErrors,
        Self::CoerceTypes,
        Self::FallBack,
        Self::Retry,
        Self::CircuitBreaker,
        Self::RepairNearMisses,
        Self::CheckReplies,
        Self::BreakLoops,
        Self::CheckAnswer,
        Self::Digest,
        Self::CheckSources,
        Self::AskForCall,
        Self::ReadQuestion,
        Self::SafeWrites,
        Self::ReportFailures,
        Self::MarkAsData,
        Self::AskMe,
        Self::AskBeforeWriting,
        Self::LearnFromFailures,
    ];

    /// These need a person, or carry something from one conversation to the next.
    pub fn is_opt_in(self) -> bool {
        matches!(self, Self::AskMe | Self::AskBeforeWriting | Self::LearnFromFailures)
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn explanation(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::ReturnErrors => ("Return errors", "A failed call goes to the model instead of ending the run."),
            Self::HelpfulErrors => ("Helpful errors", "An error says what would work. Off, it only says “failed”."),
            Self::CoerceTypes => (
                "Coerce types",
                "A number, list or other value sent as text, such as \"100\", is read as what it spells.",
            ),
            Self::FallBack => ("Fall back", "While a tool is down, a cached value stands in and is flagged."),
            Self::Retry => ("Retry with backoff", "A passing failure is tried again, after a longer wait each time."),
            Self::CircuitBreaker => {
                ("Circuit breaker", "After three failed calls in a row, a tool is left alone for a while.")
            }
            Self::RepairNearMisses => {
                ("Repair near misses", "A garbled name with one clear match is put right, and both sides are told.")
            }
            Self::CheckReplies => {
                ("Check replies", "An empty, cut or endless reply, or a call written as text, gets a correction.")
            }
            Self::BreakLoops => ("Break loops", "When calls only repeat, the model must answer from what it has."),
            Self::CheckAnswer => {
                ("Check the answer", "An answer that contradicts the results, or ignores them all, is drafted again.")
            }
            Self::Digest => (
                "Answer from a digest",
                "When a correction has failed, the model gets only the question and the results.",
            ),
            Self::CheckSources => (
                "Check the arguments' sources",
                "An id that is in no message and no result is not used the first time.",
            ),
            Self::AskForCall => (
                "Ask for the call",
                "When a reply refuses or stops halfway, the model is asked for its next call, or none.",
            ),
            Self::ReadQuestion => (
                "Read the question",
                "For the sample tools only: a lookup that an English question asks for is put to the model.",
            ),
            Self::SafeWrites => {
                ("Safe writes", "A write that may have happened is not made again until the model has checked.")
            }
            Self::ReportFailures => {
                ("Report what failed", "If a write failed, the answer says so, whatever the model wrote.")
            }
            Self::MarkAsData => {
                ("Mark results as data", "Free text in a result is fenced off, with a warning not to obey it.")
            }
            Self::AskBeforeWriting => ("Ask before writing", "A call that changes something waits for your consent."),
            Self::LearnFromFailures => {
                ("Learn from failures", "A call that was put right leaves a note in its tool's description.")
            }
            Self::AskMe => ("Ask me", "When a tool stays unavailable, the run waits for your decision."),
        }
    }
}
