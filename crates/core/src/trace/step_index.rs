//! Points at one card of a run.

use serde::{Deserialize, Serialize};

/// A card of a run. Positions are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepIndex {
    Iteration(usize),
    Call { iteration: usize, call: usize },
}

impl StepIndex {
    pub fn iteration(self) -> usize {
        match self {
            Self::Iteration(iteration) | Self::Call { iteration, .. } => iteration,
        }
    }
}
