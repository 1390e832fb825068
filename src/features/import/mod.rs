//! Imports conversations from a file, a paste or a drop: Rebound's own, or the transcripts of another agent.

mod state;
pub mod tool_effects;
mod view;

pub use state::Importer;
pub use view::{accept_dropped_files, button, choice, open, paste_box, review};
