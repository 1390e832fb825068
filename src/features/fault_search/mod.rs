//! Find what breaks it: the budget, the map, and the case that is open.

mod state;
mod view;

pub use state::FaultSearchState;
pub use view::view;
