//! A set of questions for trials, each with what a right answer must and must not contain.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::grading::Period;
use super::{grading, question_text};
use crate::base::document::{Format, ReadError, damaged};
use crate::scenario::{Expectation, Grade, Scenario};
use crate::tools::Toolbox;
use crate::trace::sources::{Claim, claims};
use crate::trace::{Outcome, Run};

pub const FORMAT: Format = Format { name: "questions", version: 1, limit_mb: 1 };
const MOST_QUESTIONS: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub question: String,
    #[serde(default)]
    pub must: Vec<String>,
    #[serde(default)]
    pub must_not: Vec<String>,
    /// Results are also reported for each group.
    #[serde(default)]
    pub group: String,
}

#[derive(Deserialize)]
struct File {
    questions: Vec<Question>,
}

/// JSON, a spreadsheet's CSV, or questions one to a line.
pub fn read(text: &str) -> Result<Vec<Question>, ReadError> {
    let is_json = text.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '[']);
    let questions = if is_json { FORMAT.read::<File>(text)?.questions } else { question_text::read(text)? };
    if !(1..=MOST_QUESTIONS).contains(&questions.len()) {
        return Err(damaged(format!("it has {} questions, and must have from 1 to {MOST_QUESTIONS}", questions.len())));
    }
    (1..).zip(&questions).try_for_each(|(number, question)| {
        question.validate(is_json).map_err(|cause| damaged(format!("in question {number}, {cause}")))
    })?;
    Ok(questions)
}

impl Question {
    /// In JSON, a question with no pattern is more likely a slip than a wish.
    fn validate(&self, needs_a_pattern: bool) -> Result<(), String> {
        if self.question.trim().is_empty() {
            return Err("the text is empty".into());
        }
        if needs_a_pattern && !self.has_patterns() {
            return Err("there is no \"must\" or \"must_not\", so any answer would pass".into());
        }
        Scenario { question: self.question.clone(), ..Scenario::default() }.validate(&Toolbox::default())?;
        self.must.iter().chain(&self.must_not).try_for_each(|pattern| grading::validate(pattern))
    }

    pub fn has_patterns(&self) -> bool {
        !self.must.is_empty() || !self.must_not.is_empty()
    }

    pub fn grade(&self, run: &Arc<Run>) -> Grade {
        if run.answer().is_none() {
            return if run.outcome() == Some(Outcome::Capped) { Grade::Capped } else { Grade::Failed };
        }
        match self.broken_rules(run).first() {
            Some(Expectation::Lacks(_) | Expectation::Sourced) => Grade::WrongContent,
            Some(Expectation::Has(_)) => Grade::MissingContent,
            None => Grade::Correct,
        }
    }

    pub fn rules(&self) -> Vec<Expectation> {
        let patterns = self
            .must_not
            .iter()
            .cloned()
            .map(Expectation::Lacks)
            .chain(self.must.iter().cloned().map(Expectation::Has));
        patterns.chain((!self.has_patterns()).then_some(Expectation::Sourced)).collect()
    }

    /// None for a run with no answer.
    pub fn broken_rules(&self, run: &Arc<Run>) -> Vec<Expectation> {
        let Some(answer) = run.answer() else { return Vec::new() };
        let has = |pattern: &str| grading::matches(pattern, &answer, Period { from: run.started, to: run.last_event });
        let is_broken = |rule: &Expectation| match rule {
            Expectation::Has(pattern) => !has(pattern),
            Expectation::Lacks(pattern) => has(pattern),
            Expectation::Sourced => {
                run.warnings().is_some() || claims(std::slice::from_ref(run), &answer).iter().any(Claim::is_unverified)
            }
        };
        self.rules().into_iter().filter(is_broken).collect()
    }
}
