//! What is expected of a run, and how it measures up. `lab` does the judging.

use rebound_base::json::Object;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::report::Label;
use rebound_core::trace::{Call, Run};
use rebound_core::verdict::Verdict;
use rebound_llm::Invocation;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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

impl Label for Grade {
    fn label(&self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::WrongContent => "wrong content",
            Self::MissingContent => "missing content",
            Self::WrongEffects => "wrong effects",
            Self::WrongCalls => "wrong calls",
            Self::WrongVerdict => "wrong verdict",
            Self::Capped => "capped",
            Self::Failed => "failed",
        }
    }
}

impl CallRule {
    /// Counts the calls of `run` that this rule is about.
    pub(crate) fn count_in(&self, run: &Run) -> usize {
        let Self { tool, arguments, .. } = self;
        let wanted = Invocation { name: tool.clone(), arguments: arguments.clone() };
        let fits = |call: &&Call| {
            let mut made = call.invocation().clone();
            made.arguments.retain(|name, _| arguments.contains_key(name));
            made.is_spelled_like(&wanted)
        };
        run.calls().filter(fits).count()
    }
}
