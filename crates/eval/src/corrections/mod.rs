//! Lets the user correct what Rebound has guessed. A trace only grows, so each correction gives a copy.

mod effect;
mod outcome;

pub use effect::with_effect;
pub use outcome::{can_correct_outcome, with_other_outcome};
