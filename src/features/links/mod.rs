//! TODO.

pub mod banner;
mod state;

pub use state::ScenarioLink;
