//! Reads a tool's JSON Schema, and refuses one that no request could carry.

use percent_encoding::percent_decode_str;
use rebound_base::json::{array_at, by_name, text_at};
use rebound_base::text::quote;
use serde_json::Value;

/// Lists a schema's properties, sorted by name.
pub fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flat_map(by_name)
}

/// Whether a schema requires the property with this name.
pub(crate) fn is_required(schema: &Value, name: &str) -> bool {
    required(schema).any(|it| it == name)
}

/// Lists the names of the properties that a schema requires.
pub fn required(schema: &Value) -> impl Iterator<Item = &str> {
    array_at(schema, "required").iter().filter_map(Value::as_str)
}

/// Lists the types that a schema allows, also through `anyOf`. The list is empty if it allows any.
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

/// Finds the part of `root` that a `$ref` names. Only references within the schema are followed.
pub fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy())
}

/// Refuses what is no JSON Schema for a call's arguments.
pub fn validate(schema: &Value) -> Result<(), String> {
    if text_at(schema, "/type") != "object" {
        return Err("the parameters must be a schema whose type is \"object\"".into());
    }
    if properties(schema).any(|(name, _)| name.is_empty()) {
        return Err("a parameter has no name".into());
    }
    validate_part(schema, "the schema", schema)
}

fn validate_part(root: &Value, name: &str, schema: &Value) -> Result<(), String> {
    let keywords = match schema {
        Value::Bool(_) => return Ok(()),
        Value::Object(keywords) => keywords,
        _ => return Err(format!("{name} must be a JSON object")),
    };
    let all =
        |value: &Value, fits: &dyn Fn(&Value) -> bool| value.as_array().is_some_and(|items| items.iter().all(fits));
    let is_type = |value: &Value| {
        matches!(value.as_str(), Some("string" | "number" | "integer" | "boolean" | "array" | "object" | "null"))
    };
    for (keyword, value) in keywords {
        let (fits, rule) = match keyword.as_str() {
            "type" => (is_type(value) || all(value, &is_type), "a JSON Schema type"),
            "required" => (all(value, &Value::is_string), "a list of names"),
            "properties" | "$defs" => (value.is_object(), "an object"),
            "description" => (value.is_string(), "a string"),
            "enum" => (value.is_array(), "a list"),
            "anyOf" | "oneOf" | "allOf" => (value.is_array(), "a list of schemas"),
            "$ref" => (value.as_str().and_then(|it| resolve(root, it)).is_some(), "the place of a part of this schema"),
            _ => continue,
        };
        if !fits {
            return Err(format!("\"{keyword}\" in {name} must be {rule}"));
        }
    }
    let defined = schema.get("$defs").and_then(Value::as_object).into_iter().flatten();
    properties(schema).chain(defined).try_for_each(|(name, part)| validate_part(root, &quote(name), part))?;
    let items = schema.get("items").filter(|items| !items.is_array());
    let mut others = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|keyword| array_at(schema, keyword)).chain(items);
    others.try_for_each(|part| validate_part(root, name, part))
}
