//! Provides Present mode, which shows one run at a time to a room and steps through it event by event.

mod loop_diagram;
mod state;
mod view;

pub use state::Presenter;
pub use view::{run, stage};
