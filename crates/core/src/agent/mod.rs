//! The loop. [`step::next_step`] decides from the trace alone, and [`Agent`] does what it says.

pub mod defences;
mod dispatcher;
mod driver;
pub mod history;
pub mod step;
pub mod vetting;
mod world;

pub use driver::{Absent, Agent, Job, User};
pub use world::{Reader, World};
