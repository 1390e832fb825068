//! TODO.

pub mod banner;
pub mod code_approval;
mod state;

pub use state::Link;
