//! Collects the trials of a batch as they finish, and compares its arms.

use std::collections::HashMap;

use rebound_base::text::{clip, count};
use rebound_core::config::Fault;
use rebound_core::wording::faults;

use super::batch::{ArmStats, Batch, Trial, TrialId};
use super::paired_comparison::PairedComparison;
use crate::grading::Grade;

const MAX_ARMS_IN_ALL_PAIRS: usize = 4;

/// The warning that goes with any results of the demo model.
pub const DEMO_CAVEAT: &str =
    "These results come from the scripted demo model. They are no evidence about real models.";

/// A batch, with the trials of it that have finished.
#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    /// The batch that the trials belong to.
    pub batch: Batch,
    /// The trials, in the order in which they finished.
    pub trials: Vec<Trial>,
    /// The totals of each arm, in the batch's order.
    pub arm_stats: Vec<ArmStats>,
    /// The number of secrets that are masked in the batch and its trials.
    pub masked_secrets: usize,
    /// Whether each trial was right, if it was graded, for pairing the arms up.
    outcomes: HashMap<TrialId, Option<bool>>,
}

impl Results {
    /// Starts a batch's results, with no trials.
    pub fn new(batch: Batch) -> Self {
        let arm_stats = vec![ArmStats::default(); batch.arms.len()];
        Self { arm_stats, trials: Vec::new(), masked_secrets: 0, outcomes: HashMap::new(), batch }
    }

    /// Lists the slots that have no trial yet, in the batch's order.
    pub fn pending(&self) -> Vec<TrialId> {
        self.batch.trial_ids().filter(|slot| !self.outcomes.contains_key(slot)).collect()
    }

    /// Tells whether every planned trial has finished.
    pub fn is_complete(&self) -> bool {
        self.trials.len() == self.batch.size()
    }

    /// Compares two arms over the seeds that both have met.
    pub fn pair(&self, one: usize, other: usize) -> PairedComparison {
        let own = self.outcomes.iter().filter(|(slot, _)| slot.arm == one);
        own.filter_map(|(slot, is_right)| is_right.zip(*self.outcomes.get(&TrialId { arm: other, ..*slot })?)).collect()
    }

    /// Gives a sentence for each two arms. Where there are many, each is only held against the first.
    pub fn comparisons(&self) -> Vec<String> {
        let names = self.batch.arm_names();
        let firsts = names.iter().enumerate().take(if names.len() > MAX_ARMS_IN_ALL_PAIRS { 1 } else { names.len() });
        let with_later = |(one, first): (usize, &String)| -> Vec<String> {
            let later = names.iter().enumerate().skip(one + 1);
            later.filter_map(|(other, second)| self.pair(one, other).sentence(first, second)).collect()
        };
        firsts.flat_map(with_later).collect()
    }

    /// Lists the faults that were staged and struck in no trial. Each has the position of its question, or `None` if it
    /// is the batch's own. With `arm`, only that arm's trials count.
    pub fn unstruck_faults(&self, arm: Option<usize>) -> Vec<(Option<usize>, &Fault)> {
        let mut missed: HashMap<usize, Vec<&Fault>> = HashMap::new();
        for Trial { slot, conversation, .. } in self.trials.iter().filter(|it| arm.is_none_or(|arm| it.slot.arm == arm))
        {
            let Some(question) = self.batch.questions.get(slot.question) else { continue };
            let staged = || question.all_faults().chain(&self.batch.base.faults).collect();
            let has_struck = |fault: &Fault| {
                let mut staging = conversation.runs().iter().filter(|run| run.start.scenario.faults.contains(fault));
                staging.any(|run| !run.unstruck_faults().contains(&fault))
            };
            missed.entry(slot.question).or_insert_with(staged).retain(|fault| !has_struck(fault));
        }
        let never = |fault: &&Fault| !missed.is_empty() && missed.values().all(|faults| faults.contains(fault));
        let mut all: Vec<_> = self.batch.base.faults.iter().filter(never).map(|fault| (None, fault)).collect();
        for (position, question) in self.batch.questions.iter().enumerate() {
            let own =
                question.all_faults().filter(|it| missed.get(&position).is_some_and(|faults| faults.contains(it)));
            all.extend(own.map(|fault| (Some(position), fault)));
        }
        all
    }

    /// Gives a sentence for each thing that these results do not show: questions with no rule, and faults that never
    /// struck. `noun` is what a question is called.
    pub fn gaps(&self, arm: Option<usize>, noun: &str) -> Vec<String> {
        let ungraded = (1..).zip(&self.batch.questions).filter(|(_, question)| question.rules().is_empty());
        let numbers: Vec<String> = ungraded.map(|(number, _): (usize, _)| number.to_string()).collect();
        let ungraded = (!numbers.is_empty()).then(|| {
            let (how_many, which) = (count(numbers.len(), noun), clip(&numbers.join(", "), 60));
            format!("Not graded, for lack of a rule: {how_many} (number {which}).")
        });
        let unstruck = self.unstruck_faults(arm).into_iter().map(|(question, fault)| {
            let place = question.map(|position| format!(" of {noun} {}", position + 1)).unwrap_or_default();
            format!("The fault “{}”{place} never struck, so nothing here shows what it would do.", faults::fault(fault))
        });
        ungraded.into_iter().chain(unstruck).collect()
    }

    /// Groups the failed trials by their grade.
    pub fn failures(&self) -> Vec<(Grade, Vec<&Trial>)> {
        let of_kind = |grade| (grade, self.trials.iter().filter(|trial| trial.grade == grade).collect::<Vec<_>>());
        Grade::FAILURES.into_iter().map(of_kind).filter(|(_, trials)| !trials.is_empty()).collect()
    }

    /// Adds a finished trial, and counts it in its arm's totals. One whose arm the batch lacks is ignored.
    pub fn add(&mut self, trial: Trial) {
        if let Some(tally) = self.arm_stats.get_mut(trial.slot.arm) {
            tally.add(&trial);
            self.outcomes.insert(trial.slot, trial.grade.is_right());
            self.trials.push(trial);
        }
    }
}
