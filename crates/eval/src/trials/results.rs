//! Collects the trials of a batch as they finish, and compares its arms.

use std::collections::HashMap;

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
    /// Whether each trial was right, for pairing the arms up.
    outcomes: HashMap<TrialId, bool>,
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
        own.filter_map(|(slot, is_right)| Some((*is_right, *self.outcomes.get(&TrialId { arm: other, ..*slot })?)))
            .collect()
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

    /// Groups the failed trials by their grade.
    pub fn failures(&self) -> Vec<(Grade, Vec<&Trial>)> {
        let of_kind = |grade| (grade, self.trials.iter().filter(|trial| trial.grade == grade).collect::<Vec<_>>());
        Grade::FAILURES.into_iter().map(of_kind).filter(|(_, trials)| !trials.is_empty()).collect()
    }

    /// Adds a finished trial, and counts it in its arm's totals. One whose arm the batch lacks is ignored.
    pub fn add(&mut self, trial: Trial) {
        if let Some(tally) = self.arm_stats.get_mut(trial.slot.arm) {
            tally.add(&trial);
            self.outcomes.insert(trial.slot, trial.grade == Grade::Correct);
            self.trials.push(trial);
        }
    }
}
