//! The Lab panel.

mod defences;
mod faults;
mod share;
mod state;
mod view;

pub use defences::{defence_switches, limit_fields, preset_choice};
pub use state::RunSetup;
pub use view::panel;
