//! Failures staged on purpose: the dice that decide when, and the code that injects them.

mod dice;
mod injector;
mod model;
mod spoil;
pub mod tamper;

pub use dice::Dice;
pub use injector::{CallFaults, Injector};
pub use model::FaultyModel;
pub use spoil::{SILENT, Spoiler};
