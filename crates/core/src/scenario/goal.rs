//! What is expected of a run, and how it measures up. `lab` does the judging.

use serde::Deserialize;

use super::{Defence, FaultKind};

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
}

/// One rule for the answer to a trial's question.
#[derive(Clone, Debug, PartialEq)]
pub enum Expectation {
    Has(String),
    Lacks(String),
    /// For a question with no pattern: every value has a source.
    Sourced,
}

/// How a trial measures up to its question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grade {
    Correct,
    /// The answer has something that it must not.
    WrongContent,
    /// The answer lacks something that it must have.
    MissingContent,
    Capped,
    /// The run ended with an error or an empty reply.
    Failed,
}

impl Grade {
    pub const FAILURES: [Self; 4] = [Self::WrongContent, Self::MissingContent, Self::Capped, Self::Failed];
}
