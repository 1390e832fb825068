//! Builds the schema that the reply to a forced request must fit.

use serde_json::{Value, json};

use super::leads::Lead;
use crate::schema::inlined;

/// The name with which the model says that no call can help.
pub const NONE: &str = "none";

/// Gives the schema of a call that follows one of the leads, or "none". A server writes the keys in this order, so the
/// tool is chosen before its arguments.
pub fn of_reply(leads: &[Lead<'_>]) -> Value {
    let calls = leads.iter().map(|lead| {
        let properties = json!({ "name": { "enum": [lead.tool.name] }, "parameters": parameters(lead) });
        json!({ "type": "object", "properties": properties, "required": ["name", "parameters"] })
    });
    let none = json!({ "type": "object", "properties": { "name": { "enum": [NONE] } }, "required": ["name"] });
    json!({ "anyOf": calls.chain([none]).collect::<Vec<_>>() })
}

/// Gives the tool's schema, in which a parameter with no options of its own can only have the lead's.
fn parameters(lead: &Lead<'_>) -> Value {
    let mut schema = inlined(&lead.tool.parameters);
    for (name, options) in &lead.options {
        let property = schema.get_mut("properties").and_then(|all| all.get_mut(name)).and_then(Value::as_object_mut);
        let is_text = options.iter().all(Value::is_string);
        if let Some(keywords) = property.filter(|it| is_text == (it.get("type") == Some(&json!("string")))) {
            keywords.entry("enum").or_insert_with(|| json!(options));
        }
    }
    schema
}
