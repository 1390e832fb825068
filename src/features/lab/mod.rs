//! Provides the Lab, the panel in which the user sets the faults and defences of the next run and shares the result.

mod defences;
mod faults;
mod outage;
mod share;
mod state;
mod view;

pub use defences::{defence_switch, defence_switches, limit_fields, preset_choice};
pub use outage::switch_for as outage_switch;
pub use share::section as sharing;
pub use state::RunSetup;
pub use view::panel;
