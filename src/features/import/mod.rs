//! The ways in for a conversation: a file, a paste or a drop, and the choice among several.

mod state;
pub mod tool_effects;
mod view;

pub use state::Importer;
pub use view::{accept_dropped_files, button, choice, open, paste_box, review};
