//! Save as test: the proposed case, whether the run meets it, and how to run the suite.

mod state;
mod view;

pub use state::TestDraft;
pub use view::view;
