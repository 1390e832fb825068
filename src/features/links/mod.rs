//! Lets the scenario of a shared link stand in for the user's own set-up, without changing what they have saved.

pub mod banner;
mod state;

pub use state::ScenarioLink;
