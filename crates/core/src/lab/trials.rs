//! A batch of trials: which runs it makes, and what they add up to.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::questions::Question;
use super::statistics;
use super::statistics::Score;
use crate::base::distinct;
use crate::base::text::{count, list, thousands};
use crate::faults::Dice;
use crate::scenario::{Catalogue, Grade, Policy, Scenario, Verdict};
use crate::trace::{Conversation, Cost, Judgement, ModelSetup, Outcome, Run};

pub const MOST_TRIALS: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub questions: Vec<Question>,
    /// One arm each.
    pub policies: Vec<Policy>,
    pub repeats: usize,
    /// The faults, seed, system prompt and tools that every arm shares.
    pub base: Scenario,
    pub model: ModelSetup,
}

/// Positions in a batch, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub repeat: usize,
    pub question: usize,
    pub arm: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    pub slot: Slot,
    pub grade: Grade,
    pub judgement: Judgement,
    /// The only run of `conversation`.
    pub run: Arc<Run>,
    pub conversation: Arc<Conversation>,
}

/// One arm's totals, kept up trial by trial.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub requests: usize,
    pub tokens: u64,
    /// Runs in which a write happened more than once.
    pub double_writes: usize,
    grades: HashMap<Grade, usize>,
    verdicts: HashMap<Verdict, usize>,
    questions: Vec<Score>,
}

impl Batch {
    pub fn size(&self) -> usize {
        self.questions.len().saturating_mul(self.policies.len()).saturating_mul(self.repeats)
    }

    /// Enough to tell it from another in a list.
    pub fn title(&self) -> String {
        let policies = list(self.policies.iter().map(Policy::name));
        format!("{policies} on {}, {}", self.model.name, count(self.size(), "trial"))
    }

    pub fn validate(&self, built_in: &dyn Catalogue) -> Result<(), String> {
        match self.size() {
            0 => Err("choose at least one policy".into()),
            size if size > MOST_TRIALS => {
                Err(format!("that is {} trials, and the limit is {}", thousands(size), thousands(MOST_TRIALS)))
            }
            _ => self.base.validate(built_in),
        }
    }

    /// The arms take turns, so that they stay comparable wherever the batch is stopped.
    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        let (questions, arms) = (self.questions.len(), self.policies.len());
        (0..self.size()).map(move |n| Slot {
            repeat: n / arms / questions,
            question: n / arms % questions,
            arm: n % arms,
        })
    }

    /// The seed leaves out the arm, so every arm meets the same faults and starts with the same sample.
    pub fn scenario(&self, slot: Slot) -> Option<Scenario> {
        let Question { question, faults, .. } = self.questions.get(slot.question)?.clone();
        let faults = [faults, self.base.faults.clone()].concat();
        let seed = Dice(self.base.seed).number(&format!("trial {} {question}", slot.repeat));
        Some(Scenario { question, seed, faults, policy: self.policies.get(slot.arm)?.clone(), ..self.base.clone() })
    }

    /// `None` unless the conversation is one run that ended by itself. Any other says nothing about the policy.
    pub fn grade(&self, slot: Slot, conversation: Conversation) -> Option<Trial> {
        let [run] = conversation.runs() else { return None };
        let has_ended = matches!(run.outcome()?, Outcome::Answered | Outcome::Capped | Outcome::Failed);
        let grade = self.questions.get(slot.question).filter(|_| has_ended)?.grade(conversation.runs());
        let judgement = Judgement::of(conversation.runs())?;
        Some(Trial { slot, grade, judgement, run: run.clone(), conversation: Arc::new(conversation) })
    }

    pub fn groups(&self) -> Vec<&str> {
        distinct(self.questions.iter().map(|question| question.group.as_str()).filter(|group| !group.is_empty()))
    }
}

impl Tally {
    pub fn add(&mut self, trial: &Trial) {
        let Cost { requests, tokens, .. } = trial.run.cost();
        self.requests += requests;
        self.tokens += tokens;
        *self.grades.entry(trial.grade).or_default() += 1;
        *self.verdicts.entry(trial.judgement.verdict()).or_default() += 1;
        self.double_writes += usize::from(!trial.judgement.repeated.is_empty());
        self.questions.resize(self.questions.len().max(trial.slot.question + 1), Score::default());
        if let Some(score) = self.questions.get_mut(trial.slot.question) {
            score.correct += usize::from(trial.grade == Grade::Correct);
            score.trials += 1;
        }
    }

    pub fn count(&self, grade: Grade) -> usize {
        self.grades.get(&grade).copied().unwrap_or(0)
    }

    pub fn with_verdict(&self, verdict: Verdict) -> usize {
        self.verdicts.get(&verdict).copied().unwrap_or(0)
    }

    pub fn trials(&self) -> usize {
        self.grades.values().sum()
    }

    pub fn rate(&self) -> f64 {
        self.count(Grade::Correct) as f64 / self.trials().max(1) as f64
    }

    pub fn interval(&self) -> (f64, f64) {
        statistics::wilson(self.count(Grade::Correct), self.trials())
    }

    pub fn pass_k(&self) -> Vec<f64> {
        statistics::pass_k(&self.questions)
    }

    /// `None` while nothing is correct.
    pub fn per_correct(&self, total: f64) -> Option<f64> {
        Some(self.count(Grade::Correct)).filter(|correct| *correct > 0).map(|correct| total / correct as f64)
    }

    pub fn of_question(&self, question: usize) -> Score {
        self.questions.get(question).copied().unwrap_or_default()
    }

    pub fn of_group(&self, batch: &Batch, group: &str) -> Score {
        let members = batch.questions.iter().enumerate().filter(|(_, question)| question.group == group);
        members.map(|(position, _)| self.of_question(position)).sum()
    }
}
