//! Provides Save as test, which turns a finished run into a case of a suite that `rebound test` can run.

mod state;
mod view;

pub use state::TestDraft;
pub use view::view;
