//! Lets the user bring back what they have deleted or replaced, so that nothing needs to ask "Are you sure?".

mod state;
mod view;

pub use state::Undo;
pub use view::undo_bar;
