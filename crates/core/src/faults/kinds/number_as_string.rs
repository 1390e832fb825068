//! Puts the numbers among a call's arguments in quotes.

use rebound_base::text::decimal;
use rebound_llm::Arguments;
use serde_json::Value;

use crate::config::FaultTarget;
use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "number as a string",
    explanation: "The model puts a number in quotes.",
    hook: Hook::EditArguments {
        garble: quote_numbers,
        shows_in: |call| call.texts().any(|text| decimal(text).is_some()),
    },
};

fn quote_numbers(arguments: &Arguments, _: Option<&FaultTarget>) -> Option<Arguments> {
    let quoted = |value: &Value| if value.is_number() { value.to_string().into() } else { value.clone() };
    let all = arguments.iter().map(|(name, value)| (name.clone(), quoted(value)));
    arguments.values().any(Value::is_number).then(|| all.collect())
}
