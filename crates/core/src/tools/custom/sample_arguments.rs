//! Makes up arguments that fit a schema, to start from when trying a tool.

use serde_json::{Value, json};

use crate::schema::keywords::{is_required, properties, types};
use crate::schema::{check, inlined};

/// Texts to try for a string, of which the first that fits its pattern and its length is taken.
const TEXTS: [&str; 9] = ["text", "1", "1234", "12345", "ABC", "AB", "A-1001", "2026-01-31", "12:00"];
/// The most items or characters that are made up, whatever a schema asks for.
const MAX_SIZE: u64 = 100;

/// Gives a value for each parameter. An optional one is left out if no value that fits was found.
pub fn sample_arguments(schema: &Value) -> Value {
    of_object(&inlined(schema))
}

fn of_object(schema: &Value) -> Value {
    let field = |(name, property): (&String, &Value)| {
        let value = sample(property);
        (is_required(schema, name) || fits(property, &value)).then(|| (name.clone(), value))
    };
    Value::Object(properties(schema).filter_map(field).collect())
}

fn fits(schema: &Value, value: &Value) -> bool {
    let arguments = [("it".to_owned(), value.clone())].into_iter().collect();
    check(&json!({ "type": "object", "properties": { "it": schema } }), &arguments).is_ok()
}

fn sample(schema: &Value) -> Value {
    let given =
        ["/const", "/enum/0", "/examples/0", "/default"].into_iter().filter_map(|at| schema.pointer(at).cloned());
    let of_a_branch = ["/anyOf/0", "/oneOf/0", "/allOf/0"].into_iter().filter_map(|at| schema.pointer(at)).map(sample);
    let candidates: Vec<Value> = given.filter(|it| !it.is_null()).chain(of_a_branch).chain(by_type(schema)).collect();
    candidates.iter().find(|value| fits(schema, value)).or(candidates.first()).cloned().unwrap_or_default()
}

fn by_type(schema: &Value) -> Vec<Value> {
    let size = |keyword| schema.get(keyword).and_then(Value::as_u64).unwrap_or(1).min(MAX_SIZE) as usize;
    let bound = |keywords: [&str; 2]| keywords.into_iter().find_map(|keyword| schema.get(keyword)?.as_f64());
    let (least, most) = (bound(["minimum", "exclusiveMinimum"]), bound(["maximum", "exclusiveMaximum"]));
    let near_bounds =
        [least, most, least.map(|it| it + 1.0), most.map(|it| it - 1.0), least.zip(most).map(|(a, b)| a.midpoint(b))];
    let numbers = |usual: f64| {
        let all = [usual].into_iter().chain(near_bounds.into_iter().flatten());
        all.map(|it| if it.fract() == 0.0 { json!(it as i64) } else { json!(it) }).collect()
    };
    match (types(schema).first().copied(), schema.get("format").and_then(Value::as_str)) {
        (Some("number"), _) => numbers(100.0),
        (Some("integer"), _) => numbers(4.0),
        (Some("boolean"), _) => vec![json!(true)],
        (Some("array"), _) => {
            vec![json!(vec![sample(schema.get("items").unwrap_or(&json!({}))); size("minItems")]), json!([])]
        }
        (Some("object"), _) => vec![of_object(schema)],
        (_, Some("email")) => vec![json!("kim@example.org")],
        (_, Some("date")) => vec![json!("2026-01-31")],
        (_, Some("date-time")) => vec![json!("2026-01-31T12:00:00Z")],
        (_, Some("uri")) => vec![json!("https://example.org/")],
        _ => TEXTS.into_iter().map(Value::from).chain([json!("x".repeat(size("minLength")))]).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_fits_its_schema() {
        let properties = json!({
            "stars": { "type": "integer", "minimum": 5, "maximum": 9 },
            "share": { "type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1 },
            "code": { "type": "string", "pattern": "^[A-Z]{3}$" },
            "token": { "type": "string", "minLength": 12 },
            "tags": { "type": "array", "minItems": 2, "items": { "enum": ["a", "b"] } },
            "when": { "anyOf": [{ "type": "boolean" }, { "type": "null" }] },
            "odd": { "type": "string", "pattern": "^zq9$" },
        });
        let required = ["stars", "share", "code", "token", "tags", "when"];
        let schema = json!({ "type": "object", "properties": properties, "required": required });
        assert_eq!(check(&schema, sample_arguments(&schema).as_object().unwrap()), Ok(()));
    }
}
