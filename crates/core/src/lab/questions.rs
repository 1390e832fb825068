//! A set of questions for trials, each with what a right answer must and must not contain.

use serde::{Deserialize, Serialize};

use super::grading;
use super::grading::Period;
use crate::base::document::{Format, ReadError, damaged};
use crate::scenario::Scenario;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    Correct,
    /// The answer has something that it must not.
    WrongContent,
    /// The answer lacks something that it must have.
    MissingContent,
    Capped,
    /// The run ended with an error or an empty reply.
    Failed,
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

    /// What a right answer must and must not contain, in words.
    pub fn rules(&self) -> Vec<String> {
        let rule = |verb, pattern: &String| format!("{verb} {}", pattern.replace('|', " or "));
        self.must
            .iter()
            .map(|it| rule("has", it))
            .chain(self.must_not.iter().map(|it| rule("does not have", it)))
            .collect()
    }

    pub fn grade(&self, run: &Run) -> Verdict {
        let Some(answer) = run.answer() else {
            return if run.outcome() == Some(Outcome::Capped) { Verdict::Capped } else { Verdict::Failed };
        };
        let has =
            |pattern: &String| grading::matches(pattern, &answer, Period { from: run.started, to: run.last_event });
        if self.must_not.iter().any(has) {
            Verdict::WrongContent
        } else if self.must.iter().all(has) {
            Verdict::Correct
        } else {
            Verdict::MissingContent
        }
    }
}

impl Verdict {
    pub const FAILURES: [Self; 4] = [Self::WrongContent, Self::MissingContent, Self::Capped, Self::Failed];

    pub fn label(self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::WrongContent => "wrong content",
            Self::MissingContent => "missing content",
            Self::Capped => "capped",
            Self::Failed => "failed",
        }
    }
}
