//! What is expected of a run, and how it measures up. `lab` does the judging.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Defence, FaultKind};
use crate::base::json::Object;

/// One part of a lesson's goal.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Answered,
    /// It ended by itself within so many iterations.
    EndsWithin(usize),
    CallFailed,
    Injected(FaultKind),
    Acted(Defence),
    /// A pattern, as in trials.
    AnswerHas(String),
    AnswerLacks(String),
    /// The tool acted exactly so often.
    Effects {
        tool: String,
        times: usize,
    },
    /// Any of these.
    Verdict(Vec<Verdict>),
}

/// One rule for a trial's question.
#[derive(Clone, Debug, PartialEq)]
pub enum Expectation {
    Has(String),
    Lacks(String),
    Acts {
        tool: String,
        times: usize,
    },
    /// `at` is a JSON pointer into the final state.
    State {
        at: String,
        value: Value,
    },
    Calls(CallRule),
    /// Any of these.
    Verdict(Vec<Verdict>),
    /// For a question with no other rule: every value has a source.
    Sourced,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallRule {
    pub tool: String,
    /// A call counts if it has at least these.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub arguments: Object,
    /// `None` for at least once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub times: Option<usize>,
}

/// How a trial measures up to its question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grade {
    Correct,
    /// The answer has something that it must not.
    WrongContent,
    /// The answer lacks something that it must have.
    MissingContent,
    /// A tool acted too often or too seldom, or the final state is not as it must be.
    WrongEffects,
    WrongCalls,
    WrongVerdict,
    Capped,
    /// The run ended with an error or an empty reply.
    Failed,
}

impl Grade {
    pub const FAILURES: [Self; 7] = [
        Self::WrongContent,
        Self::MissingContent,
        Self::WrongEffects,
        Self::WrongCalls,
        Self::WrongVerdict,
        Self::Capped,
        Self::Failed,
    ];
}

/// How a run went: the first that applies. It comes from the trace, and never from the model's wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Unanswered,
    /// The answer has an unverified value, or a write happened twice or is in doubt.
    Doubtful,
    /// A call failed, and nothing later made it good.
    Incomplete,
    Recovered,
    Clean,
}

impl Verdict {
    pub const ALL: [Self; 5] = [Self::Clean, Self::Recovered, Self::Incomplete, Self::Doubtful, Self::Unanswered];

    pub const GOOD: [Self; 2] = [Self::Clean, Self::Recovered];

    pub fn is_good(self) -> bool {
        Self::GOOD.contains(&self)
    }

    /// The page's `data-verdict`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unanswered => "unanswered",
            Self::Doubtful => "doubtful",
            Self::Incomplete => "incomplete",
            Self::Recovered => "recovered",
            Self::Clean => "clean",
        }
    }
}
