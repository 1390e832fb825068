//! Present mode: one run at a time, stepped through event by event.

mod loop_diagram;
mod state;
mod view;

pub use state::Presenter;
pub use view::{run, stage};
