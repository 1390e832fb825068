//! Find what breaks it: the budget, the map, and the case that is open.

mod state;
mod view;

pub use state::Searching;
pub use view::view;
