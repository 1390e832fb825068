//! Gives one of a call's arguments another name.

use rebound_llm::Arguments;

use crate::config::FaultTarget;
use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "wrong argument name",
    explanation: "The model gives an argument another name.",
    hook: Hook::EditArguments { garble: misname, shows_in: |_| true },
};

/// Renames the argument that the tool offers for this, or else the first by name.
fn misname(arguments: &Arguments, target: Option<&FaultTarget>) -> Option<Arguments> {
    let offered =
        target.filter(|it| arguments.contains_key(&it.argument)).map(|it| (&it.argument, it.wrong_name.clone()));
    let (name, wrong_name) =
        offered.or_else(|| arguments.keys().min().map(|first| (first, format!("input_{first}"))))?;
    let mut garbled = arguments.clone();
    let value = garbled.remove(name)?;
    garbled.insert(wrong_name, value);
    Some(garbled)
}
