//! Reading a tool's JSON Schema, and refusing one that no request could carry.

use serde_json::Value;

use crate::base::json::{by_name, text_at, too_deep};
use crate::base::text::quote;

pub fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flat_map(by_name)
}

pub fn is_required(schema: &Value, name: &str) -> bool {
    schema.get("required").and_then(Value::as_array).is_some_and(|names| names.iter().any(|it| it == name))
}

pub fn types(schema: &Value) -> Vec<&str> {
    match schema.get("type") {
        Some(Value::Array(types)) => types.iter().filter_map(Value::as_str).collect(),
        Some(name) => name.as_str().into_iter().collect(),
        None => {
            let options = || schema.get("anyOf").and_then(Value::as_array).into_iter().flatten().map(types);
            // An option with no type allows anything.
            if options().any(|names| names.is_empty()) { Vec::new() } else { options().flatten().collect() }
        }
    }
}

/// Refuses what Ollama would answer with a 400.
pub fn validate(schema: &Value) -> Result<(), String> {
    if text_at(schema, "/type") != "object" {
        return Err("the parameters must be a schema whose type is \"object\"".into());
    }
    if too_deep(schema, 20) {
        return Err("the schema is nested more than 20 levels deep".into());
    }
    validate_part("the schema", schema)
}

fn validate_part(name: &str, schema: &Value) -> Result<(), String> {
    let all =
        |value: &Value, fits: &dyn Fn(&Value) -> bool| value.as_array().is_some_and(|items| items.iter().all(fits));
    let is_type = |value: &Value| {
        value
            .as_str()
            .is_some_and(|it| matches!(it, "string" | "number" | "integer" | "boolean" | "array" | "object" | "null"))
    };
    let is_property = |value: &Value| properties(schema).any(|(name, _)| value == name);
    for (keyword, value) in schema.as_object().ok_or_else(|| format!("{name} must be a JSON object"))? {
        let (fits, rule) = match keyword.as_str() {
            "type" => (is_type(value) || all(value, &is_type), "a JSON Schema type"),
            "required" => (all(value, &is_property), "a list of its properties' names"),
            "properties" => (value.is_object(), "an object"),
            "description" => (value.is_string(), "a string"),
            "enum" => (value.is_array(), "a list"),
            "anyOf" => (all(value, &Value::is_object), "a list of schemas"),
            _ => continue,
        };
        if !fits {
            return Err(format!("\"{keyword}\" in {name} must be {rule}"));
        }
    }
    properties(schema).try_for_each(|(name, property)| match name.as_str() {
        "" => Err("a parameter has no name".into()),
        _ => validate_part(&quote(name), property),
    })
}
