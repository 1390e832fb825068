//! Keeps a model's replies, and serves them again to an agent that asks the same.

mod changing_values;
mod player;
mod recorded;

pub use player::Player;
pub use recorded::{Asked, FORMAT, Recording};
