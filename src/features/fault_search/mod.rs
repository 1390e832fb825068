//! Provides "Find what breaks it", which tries a good run again under one fault after another and maps the results.

mod state;
mod view;

pub use state::FaultSearchState;
pub use view::view;
