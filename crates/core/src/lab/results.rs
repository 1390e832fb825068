//! The trials of a batch that have finished.

use std::collections::HashSet;

use super::trials::{Batch, Slot, Tally, Trial};

pub const DEMO_CAVEAT: &str =
    "These results come from the scripted demo model. They are no evidence about real models.";

#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub batch: Batch,
    pub trials: Vec<Trial>,
    /// One for each policy.
    pub tallies: Vec<Tally>,
}

impl Results {
    pub fn new(batch: Batch) -> Self {
        Self { tallies: vec![Tally::default(); batch.policies.len()], trials: Vec::new(), batch }
    }

    /// The slots that have no trial yet, in the batch's order.
    pub fn pending(&self) -> Vec<Slot> {
        let done: HashSet<Slot> = self.trials.iter().map(|trial| trial.slot).collect();
        self.batch.slots().filter(|slot| !done.contains(slot)).collect()
    }

    pub fn is_complete(&self) -> bool {
        self.trials.len() == self.batch.size()
    }

    pub fn add(&mut self, trial: Trial) {
        if let Some(tally) = self.tallies.get_mut(trial.slot.arm) {
            tally.add(&trial);
            self.trials.push(trial);
        }
    }
}
