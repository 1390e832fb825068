//! The loop. [`step::next_step`] decides from the trace alone, and [`Agent`] does what it says.

pub mod defences;
mod driver;
pub mod history;
mod step;

pub use driver::{Absent, Agent, Job, User};
