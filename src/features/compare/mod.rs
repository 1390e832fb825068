//! A finished run beside a rerun of its scenario, with the same seed and another policy or model.

mod state;
mod view;

pub use state::Comparison;
pub use view::{rival_preset, side_by_side, view};
