//! Checks the keywords that judge one value by itself, and words what each wants.

use rebound_base::json::by_name;
use rebound_base::text::{clip, count, quote};
use regex_lite::Regex;
use serde_json::Value;

/// Whether the value is of the JSON Schema type with this name.
pub fn has_type(value: &Value, name: &str) -> bool {
    match name {
        "string" => value.is_string(),
        "number" => value.is_number(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => value.is_null(),
    }
}

/// Gives the words that complete "… must be", if the value breaks this keyword's rule.
pub fn broken(keyword: &str, wanted: &Value, value: &Value) -> Option<String> {
    let (holds, rule) = match (keyword, wanted, value) {
        ("enum", Value::Array(options), _) => {
            (options.iter().any(|option| same(option, value)), format!("one of {}", clip(&wanted.to_string(), 300)))
        }
        ("const", ..) => (same(wanted, value), clip(&wanted.to_string(), 300)),
        ("pattern", Value::String(pattern), Value::String(text)) => {
            (matches(pattern, text) != Some(false), format!("text that matches {}", quote(pattern)))
        }
        ("uniqueItems", Value::Bool(true), Value::Array(items)) => {
            (are_distinct(items), "a list with no item twice".into())
        }
        (_, Value::Number(bound), Value::Number(number)) => of_number(keyword, bound.as_f64()?, number.as_f64()?)?,
        (_, Value::Number(bound), _) => of_size(keyword, bound.as_f64()? as usize, value)?,
        _ => return None,
    };
    (!holds).then_some(rule)
}

fn of_number(keyword: &str, bound: f64, number: f64) -> Option<(bool, String)> {
    let (holds, words) = match keyword {
        "minimum" => (number >= bound, "at least"),
        "maximum" => (number <= bound, "at most"),
        "exclusiveMinimum" => (number > bound, "more than"),
        "exclusiveMaximum" => (number < bound, "less than"),
        // With room for the error of binary fractions, by which 0.3 is not three times 0.1.
        "multipleOf" => ((number / bound - (number / bound).round()).abs() < 1e-9, "a multiple of"),
        _ => return None,
    };
    Some((holds, format!("{words} {bound}")))
}

fn of_size(keyword: &str, bound: usize, value: &Value) -> Option<(bool, String)> {
    let (size, unit) = match (keyword, value) {
        ("minLength" | "maxLength", Value::String(text)) => (text.chars().count(), "character"),
        ("minItems" | "maxItems", Value::Array(items)) => (items.len(), "item"),
        ("minProperties" | "maxProperties", Value::Object(fields)) => (fields.len(), "field"),
        _ => return None,
    };
    let (holds, words) =
        if keyword.starts_with("min") { (size >= bound, "at least") } else { (size <= bound, "at most") };
    Some((holds, format!("{words} {} long", count(bound, unit))))
}

/// Whether the text matches the pattern. It gives `None` for a pattern that cannot be read here, such as one with a
/// look-ahead, and the tool then judges the value itself.
pub fn matches(pattern: &str, text: &str) -> Option<bool> {
    Some(Regex::new(pattern).ok()?.is_match(text))
}

fn are_distinct(items: &[Value]) -> bool {
    let mut seen = std::collections::HashSet::new();
    items.iter().all(|item| seen.insert(normal(item)))
}

fn same(a: &Value, b: &Value) -> bool {
    normal(a) == normal(b)
}

/// Writes a value so that equal values have equal texts. In JSON Schema, 1 and 1.0 are one value.
fn normal(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => (number.as_f64().unwrap_or_default() + 0.0).to_string(),
        Value::Array(items) => format!("[{}]", items.iter().map(normal).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => {
            let fields: Vec<String> =
                by_name(fields).into_iter().map(|(name, value)| format!("{name:?}:{}", normal(value))).collect();
            format!("{{{}}}", fields.join(","))
        }
        other => other.to_string(),
    }
}
