//! Defines a batch of trials: which runs it makes, and what they add up to.

use std::collections::HashMap;
use std::sync::Arc;

use rebound_base::distinct;
use rebound_base::text::{count, list, thousands};
use rebound_core::config::{Outage, Scenario, ToolCatalogue};
use rebound_core::faults::KeyedRng;
use rebound_core::trace::{Conversation, Cost, OutcomeKind, Run, writes};
use rebound_core::verdict::{Verdict, VerdictReasons};
use rebound_llm::ModelSetup;
use serde::{Deserialize, Serialize};

use super::arm::Arm;
use super::questions::{Question, QuestionTurn, check_names};
use super::statistics::{self, Score};
use crate::grading::Grade;

const MAX_TRIALS: usize = 10_000;
const MAX_ARMS: usize = 40;

/// A plan to ask each question under each arm, so many times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// The questions, each with the rules that grade it.
    pub questions: Vec<Question>,
    /// The set-ups that are compared.
    pub arms: Vec<Arm>,
    /// The number of times that each arm is asked each question.
    pub repeats: usize,
    /// The faults, seed, system prompt and tools that every arm shares.
    pub base: Scenario,
    /// The model of every arm that names none of its own.
    pub model: ModelSetup,
}

/// The place of one trial in its batch. Each position is counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TrialId {
    /// Which of the repeats it is.
    pub repeat: usize,
    /// The position of its question.
    pub question: usize,
    /// The position of its arm.
    pub arm: usize,
}

/// One finished trial, with its grade.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// Its place in the batch.
    pub slot: TrialId,
    /// How it measures up to its question's rules.
    pub grade: Grade,
    /// The reasons for its last run's verdict, which knows nothing of those rules.
    pub reasons: VerdictReasons,
    /// The last run of `conversation`.
    pub run: Arc<Run>,
    /// The whole conversation, with a run for each turn of the question.
    pub conversation: Arc<Conversation>,
}

/// One arm's totals, which are kept up trial by trial.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ArmStats {
    /// The number of model requests, failed ones included.
    pub requests: usize,
    /// The number of prompt and reply tokens.
    pub tokens: u64,
    /// The number of trials in which a write happened more than once.
    pub double_writes: usize,
    /// The number of trials that are wrong although their verdict is good.
    pub unflagged: usize,
    grades: HashMap<Grade, usize>,
    verdicts: HashMap<Verdict, usize>,
    questions: Vec<Score>,
}

impl Batch {
    /// Counts the trials that the batch plans.
    pub fn size(&self) -> usize {
        self.questions.len().saturating_mul(self.arms.len()).saturating_mul(self.repeats)
    }

    /// Gives a title that says enough to tell this batch from another in a list.
    pub fn title(&self) -> String {
        let arms = if self.arms.len() > 3 { count(self.arms.len(), "set-up") } else { list(self.arm_names()) };
        format!("{arms} on {}, {}", self.model.name, count(self.size(), "trial"))
    }

    /// Names each arm. Names that would be alike are numbered.
    pub fn arm_names(&self) -> Vec<String> {
        let names: Vec<String> = self.arms.iter().map(Arm::name).collect();
        let numbered =
            |(position, name): (usize, &String)| match names.iter().take(position).filter(|it| *it == name).count() {
                0 => name.clone(),
                earlier => format!("{name} ({})", earlier + 1),
            };
        names.iter().enumerate().map(numbered).collect()
    }

    /// Gives the model of an arm, which is the batch's unless the arm has its own.
    pub fn model_of(&self, arm: usize) -> &ModelSetup {
        self.arms.get(arm).and_then(|arm| arm.model.as_ref()).unwrap_or(&self.model)
    }

    /// Refuses a batch that is empty or too large, or in which an arm's scenario is not valid.
    pub fn validate(&self, built_in: &dyn ToolCatalogue) -> Result<(), String> {
        match self.size() {
            0 => Err("choose at least one policy".into()),
            size if size > MAX_TRIALS => {
                Err(format!("that is {} trials, and the limit is {}", thousands(size), thousands(MAX_TRIALS)))
            }
            _ if self.arms.len() > MAX_ARMS => {
                Err(format!("that is {} set-ups, and the limit is {MAX_ARMS}", self.arms.len()))
            }
            _ => self.arms.iter().try_for_each(|arm| arm.scenario_from(&self.base).validate(built_in)),
        }
    }

    /// Lists the trials in the order in which they run. The arms take turns, so that they stay comparable wherever the
    /// batch is stopped.
    pub fn trial_ids(&self) -> impl Iterator<Item = TrialId> + use<> {
        let (questions, arms) = (self.questions.len(), self.arms.len());
        let slot = move |n| TrialId { repeat: n / arms / questions, question: n / arms % questions, arm: n % arms };
        (0..self.size()).map(slot)
    }

    /// Gives a trial's scenarios, one for each turn. The seed leaves out the arm, so every arm meets the same faults
    /// and starts with the same sample.
    pub fn scenarios(&self, slot: TrialId) -> Option<Vec<Scenario>> {
        let (case, base) = (self.questions.get(slot.question)?, self.arms.get(slot.arm)?.scenario_from(&self.base));
        let drawn = KeyedRng(base.seed).number(&format!("trial {} {}", slot.repeat, case.question));
        let seed = case.seed.filter(|_| slot.repeat == 0).unwrap_or(drawn);
        let outage = case.outage.map_or(base.outage, |rate| Outage { on: true, rate });
        let scenario = |QuestionTurn { question, faults }| Scenario {
            question,
            seed,
            outage,
            faults: [faults, base.faults.clone()].concat(),
            ..base.clone()
        };
        Some(case.turns().into_iter().map(scenario).collect())
    }

    /// Grades a conversation as the trial at `slot`. It gives `None` unless each turn has a run and the last ended by
    /// itself, since any other conversation says nothing about the arm.
    pub fn grade(&self, slot: TrialId, conversation: Conversation) -> Option<Trial> {
        let question = self.questions.get(slot.question)?;
        let run = conversation.runs().last().filter(|_| conversation.runs().len() == question.before.len() + 1)?;
        let has_ended =
            matches!(run.outcome_kind()?, OutcomeKind::Answered | OutcomeKind::Capped | OutcomeKind::Failed);
        let grade = has_ended.then(|| question.grade(conversation.runs()))?;
        let reasons = VerdictReasons::of(conversation.runs())?;
        Some(Trial { slot, grade, reasons, run: run.clone(), conversation: Arc::new(conversation) })
    }

    /// Lists the own and built-in tools that any arm has.
    pub fn tool_names(&self, built_in: &dyn ToolCatalogue) -> Vec<String> {
        let in_arm = |arm: &Arm| {
            let Scenario { own_tools, tools_off, .. } = arm.scenario_from(&self.base);
            let sample = built_in.specs().iter().filter(|tool| !tool.metadata.remembers).map(|tool| tool.name.clone());
            sample.chain(own_tools.into_iter().map(|tool| tool.name)).filter(move |name| !tools_off.contains(name))
        };
        distinct(self.arms.iter().flat_map(in_arm))
    }

    /// Refuses the batch if a fault or a rule names a tool which is not `known`. `noun` is what a question is called.
    pub fn check_tool_names(&self, known: &[String], noun: &str) -> Result<(), String> {
        let targets = self.base.faults.iter().filter(|fault| fault.kind.has_target()).flat_map(|fault| &fault.tool);
        check_names(targets, known).map_err(|cause| format!("for a fault, {cause}"))?;
        (1..).zip(&self.questions).try_for_each(|(number, question)| {
            question.check_tool_names(known).map_err(|cause| format!("in {noun} {number}, {cause}"))
        })
    }

    /// Lists the groups that the questions name, in the order in which they first appear.
    pub fn groups(&self) -> Vec<&str> {
        distinct(self.questions.iter().map(|question| question.group.as_str()).filter(|group| !group.is_empty()))
    }
}

impl Trial {
    /// Adds up what all its turns cost.
    pub fn cost(&self) -> Cost {
        let add = |sum: Cost, one: Cost| Cost {
            iterations: sum.iterations + one.iterations,
            requests: sum.requests + one.requests,
            tokens: sum.tokens + one.tokens,
            time: sum.time + one.time,
        };
        self.conversation.runs().iter().map(|run| run.cost()).fold(Cost::default(), add)
    }

    fn has_double_write(&self) -> bool {
        let runs = self.conversation.runs();
        (1..=runs.len()).any(|turns| !writes::repeated(runs.get(..turns).unwrap_or_default()).is_empty())
    }
}

impl ArmStats {
    /// Counts one more trial of this arm.
    pub fn add(&mut self, trial: &Trial) {
        let Cost { requests, tokens, .. } = trial.cost();
        self.requests += requests;
        self.tokens += tokens;
        *self.grades.entry(trial.grade).or_default() += 1;
        *self.verdicts.entry(trial.reasons.verdict()).or_default() += 1;
        self.double_writes += usize::from(trial.has_double_write());
        self.unflagged += usize::from(trial.grade.is_wrong() && trial.reasons.verdict().is_good());
        self.questions.resize(self.questions.len().max(trial.slot.question + 1), Score::default());
        if let Some(score) = self.questions.get_mut(trial.slot.question).filter(|_| trial.grade != Grade::NotGraded) {
            score.correct += usize::from(trial.grade == Grade::Correct);
            score.trials += 1;
        }
    }

    /// Counts the trials that got this grade.
    pub fn count(&self, grade: Grade) -> usize {
        self.grades.get(&grade).copied().unwrap_or(0)
    }

    /// Counts the trials that got this verdict.
    pub fn with_verdict(&self, verdict: Verdict) -> usize {
        self.verdicts.get(&verdict).copied().unwrap_or(0)
    }

    /// Counts all the trials so far.
    pub fn trials(&self) -> usize {
        self.grades.values().sum()
    }

    /// Counts the trials whose question has a rule.
    pub fn graded(&self) -> usize {
        self.trials() - self.count(Grade::NotGraded)
    }

    /// Gives the score on all the graded trials.
    pub fn score(&self) -> Score {
        Score { correct: self.count(Grade::Correct), trials: self.graded() }
    }

    /// Gives the share of the graded trials that are correct, which is 0 while there are none.
    pub fn rate(&self) -> f64 {
        self.count(Grade::Correct) as f64 / self.graded().max(1) as f64
    }

    /// Gives the 95% Wilson interval of the [rate](Self::rate).
    pub fn interval(&self) -> (f64, f64) {
        statistics::wilson(self.count(Grade::Correct), self.graded())
    }

    /// Gives pass^k for k from 1: the chance that k trials of one question all succeed.
    pub fn pass_k(&self) -> Vec<f64> {
        statistics::pass_k(&self.questions.iter().copied().filter(|score| score.trials > 0).collect::<Vec<_>>())
    }

    /// Divides `total` by the number of correct trials, or gives `None` while there is none.
    pub fn per_correct(&self, total: f64) -> Option<f64> {
        Some(self.count(Grade::Correct)).filter(|correct| *correct > 0).map(|correct| total / correct as f64)
    }

    /// Gives the score on the question at this position.
    pub fn of_question(&self, question: usize) -> Score {
        self.questions.get(question).copied().unwrap_or_default()
    }

    /// Adds up the scores on the questions of one group.
    pub fn of_group(&self, batch: &Batch, group: &str) -> Score {
        let members = batch.questions.iter().enumerate().filter(|(_, question)| question.group == group);
        let scores = members.map(|(position, _)| self.of_question(position));
        Score { correct: scores.clone().map(|it| it.correct).sum(), trials: scores.map(|it| it.trials).sum() }
    }
}
