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
    AskMe,
}

impl Defence {
    pub const ALL: [Self; 11] = [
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
        Self::AskMe,
    ];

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
                ("Check the answer", "An answer that disagrees with the tool results is drafted again.")
            }
            Self::AskMe => ("Ask me", "When a tool stays unavailable, the run waits for your decision."),
        }
    }
}
