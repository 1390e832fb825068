//! The control of something that runs in the background.

mod state;
mod view;

pub use state::Errand;
pub use view::control;
