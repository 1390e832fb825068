//! Failures staged on purpose: what to stage, the dice that decide when, and the code that injects them.

mod dice;
mod injector;
mod model;
mod plan;
mod tamper;

pub use dice::Dice;
pub use injector::{CallFaults, Injector};
pub use model::FaultyModel;
pub use plan::{Fault, FaultKind, Layer, Outage, Trigger};
