//! Leaves out one of a call's arguments.

use rebound_llm::Arguments;

use crate::config::FaultTarget;
use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "missing argument",
    explanation: "The model leaves an argument out.",
    hook: Hook::EditArguments { garble: leave_out, shows_in: |_| true },
};

/// Removes the argument that the tool offers for this, or else the last by name.
fn leave_out(arguments: &Arguments, target: Option<&FaultTarget>) -> Option<Arguments> {
    let offered = target.map(|it| &it.argument).filter(|name| arguments.contains_key(*name));
    let mut garbled = arguments.clone();
    garbled.remove(offered.or_else(|| arguments.keys().max())?);
    Some(garbled)
}
