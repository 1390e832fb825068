//! Says what was last deleted, and brings it back.

mod state;
mod view;

pub use state::Undo;
pub use view::undo_bar;
