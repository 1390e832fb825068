//! Builds the schema that the reply to a forced request must fit.

use rebound_base::distinct;
use rebound_base::json::array_at;
use rebound_base::text::name_words;
use rebound_llm::Invocation;
use serde_json::{Value, json};

use super::candidates::Candidates;
use super::question;
use crate::checks::guessed_ids;
use crate::config::ToolSpec;
use crate::schema::inlined;
use crate::trace::Run;

/// The name with which the model says that no call can help.
pub const NONE: &str = "none";
const MAX_IDS: usize = 20;

/// Gives the schema of a call to one of the candidates, or "none". A server writes the keys in this order, so the tool
/// is chosen before its arguments.
pub fn of_reply(run: &Run, candidates: &Candidates<'_>) -> Value {
    let calls = candidates.tools.iter().map(|tool| {
        let parameters = match &candidates.subject {
            Some(subject) => about(subject, tool),
            None => with_found_ids(run, tool),
        };
        let properties = json!({ "name": { "enum": [tool.name] }, "parameters": parameters });
        json!({ "type": "object", "properties": properties, "required": ["name", "parameters"] })
    });
    let none = json!({ "type": "object", "properties": { "name": { "enum": [NONE] } }, "required": ["name"] });
    json!({ "anyOf": calls.chain([none]).collect::<Vec<_>>() })
}

/// Gives the tool's schema, in which its one free text can only be `subject`. Asked freely, a model copies its last
/// call.
fn about(subject: &str, tool: &ToolSpec) -> Value {
    let mut schema = inlined(&tool.parameters);
    if let [Value::String(name)] = array_at(&tool.parameters, "required")
        && let Some(property) = schema.get_mut("properties").and_then(|all| all.get_mut(name))
    {
        hold_to(property, json!([subject]));
    }
    schema
}

/// Gives the tool's schema, in which an id that the results hold can only be one of those.
fn with_found_ids(run: &Run, tool: &ToolSpec) -> Value {
    let mut schema = inlined(&tool.parameters);
    if question::untouched_id(run).is_some() {
        return schema;
    }
    let results = run.calls().filter_map(|call| serde_json::from_str::<Value>(call.output()?).ok());
    let found = guessed_ids::ids(&Invocation::new("", json!({ "results": results.collect::<Vec<_>>() })));
    for (name, property) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        let ids =
            distinct(found.iter().filter(|(key, _)| is_same_field(name, key)).map(|(_, id)| id).take(MAX_IDS + 1));
        if (1..=MAX_IDS).contains(&ids.len()) {
            hold_to(property, json!(ids));
        }
    }
    schema
}

/// Limits a property to these options, if it is a text that has none of its own.
fn hold_to(property: &mut Value, options: Value) {
    if let Some(keywords) = property.as_object_mut().filter(|it| it.get("type") == Some(&json!("string"))) {
        keywords.entry("enum").or_insert(options);
    }
}

/// Whether a parameter and a result's key name the same thing. `order_id` is `orderId`, and may be a result's plain
/// `id`.
pub fn is_same_field(parameter: &str, key: &str) -> bool {
    let (parameter, key) = (name_words(parameter), name_words(key));
    !key.is_empty() && (parameter.ends_with(&key) || key.ends_with(&parameter))
}
