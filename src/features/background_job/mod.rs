//! Runs long work in the background, such as a fault search, and lets the user stop it.

mod state;
mod view;

pub use state::BackgroundJob;
pub use view::start_or_stop;
