//! Checks a call's arguments against its tool's schema, and reports every problem at once.

pub(crate) mod constraints;
mod inline;
pub mod keywords;
pub mod validator;

pub use inline::inlined;
use keywords::{is_required, properties, types};
use rebound_base::json::{by_name, find_number, has_lost_digits};
use rebound_base::text::{list, quote};
use rebound_llm::Arguments;
use serde_json::Value;
use validator::{Problem, Validator};

use crate::tools::ToolError;

const MAX_PROBLEMS: usize = 12;

/// Drops the nulls that a model writes for optional arguments that it means to leave out.
pub fn without_unwanted_nulls(schema: &Value, arguments: &Arguments) -> Arguments {
    let (validator, mut kept) = (Validator::new(schema), arguments.clone());
    for (name, property) in properties(schema) {
        let is_optional_null = kept.get(name) == Some(&Value::Null) && !is_required(schema, name);
        if is_optional_null && !validator.accepts(property, &Value::Null) {
            kept.remove(name);
        }
    }
    kept
}

/// Checks arguments against their tool's schema. The error names every problem at once.
pub fn check(schema: &Value, arguments: &Arguments) -> Result<(), ToolError> {
    if let Some((name, _)) = arguments.iter().find(|(_, value)| find_number(value, has_lost_digits).is_some()) {
        return Err(ToolError::BadInput(format!(
            "{} has a number with more digits than can be passed on exactly, so the call did not run. Send it as text.",
            quote(name)
        )));
    }
    let mut problems = strays(schema, arguments);
    problems.extend(Validator::new(schema).problems(&Value::Object(arguments.clone())));
    if problems.is_empty() {
        return Ok(());
    }
    let only_drift = problems.iter().all(|problem| problem.is_drift);
    let more = problems.len().checked_sub(MAX_PROBLEMS).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    let problems = problems.into_iter().take(MAX_PROBLEMS).map(|problem| problem.text).chain(more).collect();
    Err(ToolError::BadArguments { problems, expected: expected(&inlined(schema)), only_drift })
}

/// Whether the schema lets a call have arguments that it does not list. JSON Schema allows them unless it says otherwise,
/// but in a call they are nearly always a misnamed argument, so here it must say so.
pub fn is_open(schema: &Value) -> bool {
    let combining = ["patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if"];
    let allows_others = schema.get("additionalProperties").is_some_and(|others| others != false);
    allows_others || schema.get("properties").is_none() || combining.iter().any(|keyword| schema.get(keyword).is_some())
}

fn strays(schema: &Value, arguments: &Arguments) -> Vec<Problem> {
    // With `additionalProperties` false, the validator names them.
    if is_open(schema) || schema.get("additionalProperties").is_some() {
        return Vec::new();
    }
    let is_known = |name: &str| is_required(schema, name) || properties(schema).any(|(known, _)| known == name);
    by_name(arguments).into_iter().filter(|(name, _)| !is_known(name)).map(|(name, _)| Problem::stray(name)).collect()
}

/// Words the arguments that a schema takes.
pub(crate) fn expected(schema: &Value) -> String {
    let describe = |(name, property): (&String, &Value)| {
        let kind = Some(types(property).join(" or ")).filter(|it| !it.is_empty()).unwrap_or_else(|| "any type".into());
        format!("{} ({kind}{})", quote(name), if is_required(schema, name) { "" } else { ", optional" })
    };
    Some(list(properties(schema).map(describe))).filter(|it| !it.is_empty()).unwrap_or_else(|| "no arguments".into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_keyword_passes_what_fits_and_says_what_would() {
        let cases = [
            (json!({ "const": [1] }), json!([1.0]), json!([true]), "must be [1]"),
            (json!({ "exclusiveMinimum": 0 }), json!(0.1), json!(0), "more than 0"),
            (json!({ "multipleOf": 0.1 }), json!(0.3), json!(0.35), "a multiple of 0.1"),
            (json!({ "maxLength": 2 }), json!("東京"), json!("abc"), "at most 2 characters long"),
            (json!({ "pattern": "^[A-Z]\\d+$" }), json!("B12"), json!("12B"), "text that matches"),
            (json!({ "minItems": 1, "uniqueItems": true }), json!([1, 2]), json!([1, 1.0]), "no item twice"),
            (
                json!({ "prefixItems": [{ "type": "null" }], "items": false }),
                json!([null]),
                json!([null, 1]),
                "\"v[1]\" must be left out",
            ),
            (json!({ "required": ["a"] }), json!({ "a": 1, "b": 2 }), json!({}), "\"v.a\" is missing"),
            (
                json!({ "additionalProperties": false, "patternProperties": { "^x": {} } }),
                json!({ "xy": 1 }),
                json!({ "y": 1 }),
                "\"v.y\" is not one",
            ),
            (
                json!({ "anyOf": [{ "enum": ["all"], "type": "string" }, { "type": "integer", "minimum": 1 }] }),
                json!(2),
                json!([]),
                "one of [\"all\"], or of type integer with minimum 1",
            ),
            (json!({ "oneOf": [{ "minimum": 2 }, { "maximum": 5 }] }), json!(9), json!(3), "only one of"),
            (json!({ "not": { "const": 0 } }), json!(1), json!(0), "anything but 0"),
            (
                json!({ "if": { "required": ["a"] }, "then": { "required": ["b"] } }),
                json!({}),
                json!({ "a": 1 }),
                "\"v.b\" is missing",
            ),
        ];
        for (schema, fitting, unfit, rule) in cases {
            let schema = json!({ "type": "object", "properties": { "v": schema } });
            let checked = |value| check(&schema, json!({ "v": value }).as_object().unwrap());
            assert_eq!(checked(fitting), Ok(()), "{schema}");
            let cause = checked(unfit).unwrap_err().cause();
            assert!(cause.contains(rule), "{rule:?} is not in {cause:?}");
        }
    }
}
