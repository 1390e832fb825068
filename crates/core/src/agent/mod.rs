//! The loop. [`step::next_step`] decides from the trace alone, and [`Agent`] does what it says.

pub mod defences;
mod driver;
mod policy;
mod step;

pub use defences::Defence;
pub use driver::{Absent, Agent, Job, User};
pub use policy::{LIMITS, Policy, Preset};
