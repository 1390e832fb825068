//! The control of something that runs in the background.

mod state;
mod view;

pub use state::BackgroundJob;
pub use view::start_or_stop;
