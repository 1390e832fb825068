//! Provides Save as test, which turns a finished run into a test that the Tests page and `rebound test` can run.

mod state;
mod view;

pub use state::TestDraft;
pub use view::view;
