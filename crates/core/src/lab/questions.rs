//! A set of questions for trials, each with what a right answer must and must not contain.

use serde::{Deserialize, Serialize};

use super::grading;
use super::grading::Period;
use crate::base::document::{Format, ReadError, damaged};
use crate::scenario::{Grade, Scenario};
use crate::tools::Toolbox;
use crate::trace::{Outcome, Run};

pub const FORMAT: Format = Format { name: "questions", version: 1, limit_mb: 1 };
const MOST_QUESTIONS: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

pub fn read(text: &str) -> Result<Vec<Question>, ReadError> {
    let File { questions } = FORMAT.read(text)?;
    if !(1..=MOST_QUESTIONS).contains(&questions.len()) {
        return Err(damaged(format!("it has {} questions, and must have from 1 to {MOST_QUESTIONS}", questions.len())));
    }
    (1..).zip(&questions).try_for_each(|(number, question)| {
        question.validate().map_err(|cause| damaged(format!("in question {number}, {cause}")))
    })?;
    Ok(questions)
}

impl Question {
    fn validate(&self) -> Result<(), String> {
        if self.question.trim().is_empty() {
            return Err("the text is empty".into());
        }
        if self.must.is_empty() && self.must_not.is_empty() {
            return Err("there is no \"must\" or \"must_not\", so any answer would pass".into());
        }
        Scenario { question: self.question.clone(), ..Scenario::default() }.validate(&Toolbox::default())?;
        self.must.iter().chain(&self.must_not).try_for_each(|pattern| grading::validate(pattern))
    }

    pub fn grade(&self, run: &Run) -> Grade {
        let Some(answer) = run.answer() else {
            return if run.outcome() == Some(Outcome::Capped) { Grade::Capped } else { Grade::Failed };
        };
        let has =
            |pattern: &String| grading::matches(pattern, &answer, Period { from: run.started, to: run.last_event });
        if self.must_not.iter().any(has) {
            Grade::WrongContent
        } else if self.must.iter().all(has) {
            Grade::Correct
        } else {
            Grade::MissingContent
        }
    }
}
