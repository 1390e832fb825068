//! The loop. [`step::next_step`] decides from the trace alone, and [`Agent`] does what it says.

mod driver;
pub mod history;
pub mod model_client;
pub mod step;
mod world;

pub use driver::{Agent, RunRequest, Unattended, User};
pub use world::{CallPlanner, World};
