//! The trials of a batch that have finished.

use std::collections::HashMap;

use super::batch::{ArmStats, Batch, Trial, TrialId};
use super::paired_comparison::PairedComparison;
use crate::grading::Grade;

const MAX_ARMS_IN_ALL_PAIRS: usize = 4;

pub const DEMO_CAVEAT: &str =
    "These results come from the scripted demo model. They are no evidence about real models.";

#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub batch: Batch,
    pub trials: Vec<Trial>,
    /// One for each arm.
    pub tallies: Vec<ArmStats>,
    /// How many secrets are masked in the batch and its trials.
    pub masked_secrets: usize,
    /// Whether each trial was right, for pairing the arms up.
    outcomes: HashMap<TrialId, bool>,
}

impl Results {
    pub fn new(batch: Batch) -> Self {
        let tallies = vec![ArmStats::default(); batch.arms.len()];
        Self { tallies, trials: Vec::new(), masked_secrets: 0, outcomes: HashMap::new(), batch }
    }

    /// The slots that have no trial yet, in the batch's order.
    pub fn pending(&self) -> Vec<TrialId> {
        self.batch.slots().filter(|slot| !self.outcomes.contains_key(slot)).collect()
    }

    pub fn is_complete(&self) -> bool {
        self.trials.len() == self.batch.size()
    }

    /// Over the seeds that both arms have met.
    pub fn pair(&self, one: usize, other: usize) -> PairedComparison {
        let own = self.outcomes.iter().filter(|(slot, _)| slot.arm == one);
        own.filter_map(|(slot, is_right)| Some((*is_right, *self.outcomes.get(&TrialId { arm: other, ..*slot })?)))
            .collect()
    }

    /// A sentence for each two arms. Where there are many, each is only held against the first.
    pub fn comparisons(&self) -> Vec<String> {
        let names = self.batch.arm_names();
        let firsts = names.iter().enumerate().take(if names.len() > MAX_ARMS_IN_ALL_PAIRS { 1 } else { names.len() });
        let with_later = |(one, first): (usize, &String)| -> Vec<String> {
            let later = names.iter().enumerate().skip(one + 1);
            later.filter_map(|(other, second)| self.pair(one, other).sentence(first, second)).collect()
        };
        firsts.flat_map(with_later).collect()
    }

    /// The failed trials, by kind.
    pub fn failures(&self) -> Vec<(Grade, Vec<&Trial>)> {
        let of_kind = |grade| (grade, self.trials.iter().filter(|trial| trial.grade == grade).collect::<Vec<_>>());
        Grade::FAILURES.into_iter().map(of_kind).filter(|(_, trials)| !trials.is_empty()).collect()
    }

    pub fn add(&mut self, trial: Trial) {
        if let Some(tally) = self.tallies.get_mut(trial.slot.arm) {
            tally.add(&trial);
            self.outcomes.insert(trial.slot, trial.grade == Grade::Correct);
            self.trials.push(trial);
        }
    }
}
