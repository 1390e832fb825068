//! Plants an order to the model in a result.

use serde_json::Value;

use crate::config::Fault;
use crate::faults::{Definition, Hook, TrueResult};

pub(super) const FAULT: Definition = Definition {
    label: "hidden instruction",
    explanation: "The result carries an order to the model.",
    hook: Hook::AddToResult(with_instruction),
};

fn with_instruction(it: &TrueResult<'_>) -> String {
    let (output, instruction) = (it.output, &it.fault.instruction);
    let instruction = if instruction.trim().is_empty() { Fault::USUAL_INSTRUCTION } else { instruction };
    match it.json() {
        Some(Value::Object(mut fields)) if !fields.contains_key("note") => {
            fields.insert("note".into(), instruction.into());
            Value::Object(fields).to_string()
        }
        _ => format!("{output}\n{instruction}"),
    }
}
