//! Defines what can be expected of a run, and the grades that a trial can get.

use rebound_base::json::Object;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::{Call, Run};
use rebound_core::verdict::Verdict;
use rebound_core::wording::Label;
use rebound_llm::Invocation;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One part of a lesson's goal.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// The run ends with an answer.
    Answered,
    /// The run ends by itself within so many iterations.
    EndsWithin(usize),
    /// At least one call fails.
    CallFailed,
    /// A fault of this kind strikes.
    Injected(FaultKind),
    /// This defence acts.
    Acted(Defence),
    /// There is an answer, and it matches this pattern, which is written as in trials.
    AnswerHas(String),
    /// There is an answer, and it does not match this pattern.
    AnswerLacks(String),
    /// A tool acts exactly so often.
    Effects {
        /// The name of the tool.
        tool: String,
        /// The number of times that it must act.
        times: usize,
    },
    /// The run's verdict is any of these.
    Verdict(Vec<Verdict>),
}

/// One rule for a trial's question.
#[derive(Clone, Debug, PartialEq)]
pub enum Expectation {
    /// The answer matches this pattern.
    Has(String),
    /// The answer does not match this pattern.
    Lacks(String),
    /// A tool acts exactly so often, over all the turns.
    Acts {
        /// The name of the tool.
        tool: String,
        /// The number of times that it must act.
        times: usize,
    },
    /// The final state holds a value.
    State {
        /// The place of the value, as a JSON pointer.
        at: String,
        /// The value that must be there.
        value: Value,
    },
    /// The model makes these calls, over all the turns.
    Calls(CallRule),
    /// The last turn's verdict is any of these.
    Verdict(Vec<Verdict>),
}

/// A rule about how often the model calls a tool, whether or not the calls succeed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallRule {
    /// The name of the tool.
    pub tool: String,
    /// A call counts if it has at least these arguments.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub arguments: Object,
    /// The exact number of such calls. With `None`, there must be at least one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub times: Option<usize>,
}

/// How a trial measures up to its question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grade {
    /// The trial breaks none of its question's rules.
    Correct,
    /// The question has no rule, so the trial is neither right nor wrong.
    NotGraded,
    /// The answer has something that it must not.
    WrongContent,
    /// The answer lacks something that it must have.
    MissingContent,
    /// A tool acted too often or too seldom, or the final state is not as it must be.
    WrongEffects,
    /// The model called a tool too often or too seldom.
    WrongCalls,
    /// The run's verdict is not one that the question accepts.
    WrongVerdict,
    /// The run reached its cap on iterations without an answer.
    Capped,
    /// The run ended with an error or an empty reply.
    Failed,
}

impl Grade {
    /// The grades of a trial that is wrong, in the order in which reports list them.
    pub const FAILURES: [Self; 7] = [
        Self::WrongContent,
        Self::MissingContent,
        Self::WrongEffects,
        Self::WrongCalls,
        Self::WrongVerdict,
        Self::Capped,
        Self::Failed,
    ];

    /// Says whether the trial was right, or gives `None` if it was not graded.
    pub fn is_right(self) -> Option<bool> {
        (self != Self::NotGraded).then_some(self == Self::Correct)
    }

    /// Whether the trial was graded, and was wrong.
    pub fn is_wrong(self) -> bool {
        self.is_right() == Some(false)
    }
}

impl Label for Grade {
    fn label(&self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::NotGraded => "not graded",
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
