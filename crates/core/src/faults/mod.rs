//! Failures staged on purpose: the dice that decide when, and the code that injects them.

pub mod corrupt_reply;
mod corrupt_result;
mod injector;
mod model;
mod rng;

pub use corrupt_result::{SILENT, Spoiler};
pub use injector::{CallFaults, Injector};
pub use model::FaultyModel;
pub use rng::KeyedRng;
