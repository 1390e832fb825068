//! Compares a finished run with a rerun of its scenario, which has the same seed and another policy or model.

mod state;
mod view;

pub use state::Comparison;
pub use view::{rival_preset, side_by_side, view};
