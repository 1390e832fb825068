//! The defences, as switches. What each does is in `agent::defences`.

use serde::{Deserialize, Serialize};

use super::table::table;

table! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Defence: (Concern, &'static str, &'static str) {
        ReturnErrors => (
            Concern::ToolFails,
            "Return errors",
            "A failed call goes to the model instead of ending the run.",
        ),
        HelpfulErrors => (
            Concern::ToolFails,
            "Helpful errors",
            "An error says what would work. Off, it only says “failed”.",
        ),
        CoerceTypes => (
            Concern::BadCall,
            "Coerce types",
            "A number, list or other value sent as text, such as \"100\", is read as what it spells.",
        ),
        FallBack => (
            Concern::ToolFails,
            "Fall back",
            "While a tool is down, a cached value stands in and is flagged.",
        ),
        Retry => (
            Concern::ToolFails,
            "Retry with backoff",
            "A passing failure is tried again, after a longer wait each time.",
        ),
        CircuitBreaker => (
            Concern::ToolFails,
            "Circuit breaker",
            "After three failed calls in a row, a tool is left alone for a while.",
        ),
        RepairNearMisses => (
            Concern::BadCall,
            "Repair near misses",
            "A garbled name with one clear match is put right, and both sides are told.",
        ),
        CheckReplies => (
            Concern::Stuck,
            "Check replies",
            "An empty, cut or endless reply, or a call written as text, gets a correction.",
        ),
        BreakLoops => (
            Concern::Stuck,
            "Break loops",
            "When calls only repeat, the model must answer from what it has.",
        ),
        CheckAnswer => (
            Concern::WrongAnswer,
            "Check the answer",
            "An answer that contradicts the results, or ignores them all, is drafted again.",
        ),
        Digest => (
            Concern::WrongAnswer,
            "Answer from a digest",
            "When a correction has failed, the model gets only the question and the results.",
        ),
        CheckSources => (
            Concern::BadCall,
            "Check the arguments' sources",
            "An id that is in no message and no result is not used the first time.",
        ),
        AskForCall => (
            Concern::Stuck,
            "Ask for the call",
            "When a reply refuses or stops halfway, the model is asked for its next call, or none.",
        ),
        ReadQuestion => (
            Concern::Stuck,
            "Read the question",
            "For the sample tools only: a lookup that an English question asks for is put to the model.",
        ),
        SafeWrites => (
            Concern::Write,
            "Safe writes",
            "A write that may have happened is not made again, unless its tool's check or you allow it.",
        ),
        ReportFailures => (
            Concern::Write,
            "Report what failed",
            "If a write failed, the answer says so, whatever the model wrote.",
        ),
        MarkAsData => (
            Concern::WrongAnswer,
            "Mark results as data",
            "Free text in a result is fenced off, with a warning not to obey it.",
        ),
        AskMe => (
            Concern::ToolFails,
            "Ask me",
            "When a tool stays unavailable, the run waits for your decision.",
        ),
        AskBeforeWriting => (
            Concern::Write,
            "Ask before writing",
            "A call that changes something waits for your consent.",
        ),
        LearnFromFailures => (
            Concern::BadCall,
            "Learn from failures",
            "A call that was put right leaves a note in its tool's description.",
        ),
    }
}

table! {
    /// The failure that a defence answers.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Concern: &'static str {
        ToolFails => "When a tool or the server fails",
        BadCall => "When a call is wrong",
        Stuck => "When the model is stuck",
        WrongAnswer => "When the answer is wrong",
        Write => "When a tool changes things",
    }
}

impl Defence {
    /// These need a person, or carry something from one conversation to the next.
    pub fn is_opt_in(self) -> bool {
        matches!(self, Self::AskMe | Self::AskBeforeWriting | Self::LearnFromFailures)
    }

    pub fn concern(self) -> Concern {
        self.facts().0
    }

    pub fn name(self) -> &'static str {
        self.facts().1
    }

    pub fn explanation(self) -> &'static str {
        self.facts().2
    }
}

impl Concern {
    pub fn title(self) -> &'static str {
        self.facts()
    }
}
