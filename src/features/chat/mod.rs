//! Provides the Chat page, where the user asks a question and watches the run that answers it.

mod composer;
mod staged_faults;
mod state;
mod view;
mod welcome;

pub use state::{Chat, PickedExample};
pub use view::page;
