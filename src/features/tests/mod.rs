//! Provides the Tests page, where saved tests are listed, named, edited, run and deleted.

mod description;
mod state;
mod test_row;
mod view;

pub use description::description;
pub use state::Tests;
pub use view::page;
