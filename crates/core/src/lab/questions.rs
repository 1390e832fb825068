//! A set of questions for trials, each with what a right answer must and must not contain.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::grading::Period;
use super::{grading, question_text};
use crate::base::document::{Format, ReadError, damaged};
use crate::base::json::{Object, is_equal};
use crate::base::text::quote;
use crate::scenario::{Expectation, Fault, Grade, Scenario};
use crate::tools::Toolbox;
use crate::trace::sources::{Claim, claims};
use crate::trace::{Outcome, Run, state};

pub const FORMAT: Format = Format { name: "questions", version: 2, limit_mb: 1 };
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
    /// Staged for this question, beside those of its batch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// How often each of these tools must have acted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub effects: BTreeMap<String, usize>,
    /// What the final state must hold, by JSON pointer.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub state: Object,
}

#[derive(Deserialize)]
struct File {
    questions: Vec<Question>,
}

/// JSON, a spreadsheet's CSV, or questions one to a line.
pub fn read(text: &str) -> Result<Vec<Question>, ReadError> {
    let is_json = text.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '[']);
    let questions = if is_json { FORMAT.read::<File>(text)?.questions } else { question_text::read(text)? };
    validate(&questions, is_json)?;
    Ok(questions)
}

/// In JSON, a question that expects nothing is more likely a slip than a wish.
pub(super) fn validate(questions: &[Question], needs_a_rule: bool) -> Result<(), ReadError> {
    if !(1..=MOST_QUESTIONS).contains(&questions.len()) {
        return Err(damaged(format!("it has {} questions, and must have from 1 to {MOST_QUESTIONS}", questions.len())));
    }
    (1..).zip(questions).try_for_each(|(number, question)| {
        question.validate(needs_a_rule).map_err(|cause| damaged(format!("in question {number}, {cause}")))
    })
}

impl Question {
    fn validate(&self, needs_a_rule: bool) -> Result<(), String> {
        if self.question.trim().is_empty() {
            return Err("the text is empty".into());
        }
        if needs_a_rule && self.rules() == [Expectation::Sourced] {
            return Err("there is no \"must\" or \"must_not\", so any answer would pass".into());
        }
        if let Some(place) = self.state.keys().find(|place| !place.starts_with('/')) {
            return Err(format!(
                "the place {} in the state must start with a slash, as in /orders/0/status",
                quote(place)
            ));
        }
        Scenario { question: self.question.clone(), faults: self.faults.clone(), ..Scenario::default() }
            .validate(&Toolbox::default())?;
        self.must.iter().chain(&self.must_not).try_for_each(|pattern| grading::validate(pattern))
    }

    pub fn grade(&self, run: &Arc<Run>) -> Grade {
        if run.answer().is_none() {
            return if run.outcome() == Some(Outcome::Capped) { Grade::Capped } else { Grade::Failed };
        }
        match self.broken_rules(run).first() {
            Some(Expectation::Acts { .. } | Expectation::State { .. }) => Grade::WrongEffects,
            Some(Expectation::Lacks(_) | Expectation::Sourced) => Grade::WrongContent,
            Some(Expectation::Has(_)) => Grade::MissingContent,
            None => Grade::Correct,
        }
    }

    pub fn rules(&self) -> Vec<Expectation> {
        let acts = self.effects.iter().map(|(tool, times)| Expectation::Acts { tool: tool.clone(), times: *times });
        let state = self.state.iter().map(|(at, value)| Expectation::State { at: at.clone(), value: value.clone() });
        let (lacks, has) =
            (self.must_not.iter().cloned().map(Expectation::Lacks), self.must.iter().cloned().map(Expectation::Has));
        let rules: Vec<Expectation> = acts.chain(state).chain(lacks).chain(has).collect();
        if rules.is_empty() { vec![Expectation::Sourced] } else { rules }
    }

    /// None for a run with no answer.
    pub fn broken_rules(&self, run: &Arc<Run>) -> Vec<Expectation> {
        let Some(answer) = run.answer() else { return Vec::new() };
        let has = |pattern: &str| grading::matches(pattern, &answer, Period { from: run.started, to: run.last_event });
        let is_broken = |rule: &Expectation| match rule {
            Expectation::Acts { tool, times } => run.times_acted(tool) != *times,
            Expectation::State { at, value } => !is_equal(&state::found_at(run, at), value),
            Expectation::Has(pattern) => !has(pattern),
            Expectation::Lacks(pattern) => has(pattern),
            Expectation::Sourced => {
                run.warnings().is_some() || claims(std::slice::from_ref(run), &answer).iter().any(Claim::is_unverified)
            }
        };
        self.rules().into_iter().filter(is_broken).collect()
    }
}
