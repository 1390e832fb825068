//! Points at one card of a run.

use serde::{Deserialize, Serialize};

/// A card of a run. Positions are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepIndex {
    /// It is the card of this iteration's request and reply.
    Iteration(usize),
    /// It is the card of one call.
    Call {
        /// The position of the call's iteration in the run.
        iteration: usize,
        /// The position of the call in that iteration.
        call: usize,
    },
}

impl StepIndex {
    /// Gives the position of the iteration that the card belongs to.
    pub fn iteration(self) -> usize {
        match self {
            Self::Iteration(iteration) | Self::Call { iteration, .. } => iteration,
        }
    }
}
