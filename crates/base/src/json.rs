//! Reads, searches and compares JSON that came from outside, and so may have any shape.

use serde_json::{Number, Value};

/// The fields of a JSON object, in the order in which they were written.
pub type Object = serde_json::Map<String, Value>;

/// Gives the string at a JSON pointer, or an empty one if there is no string there.
pub fn text_at(value: &Value, pointer: &str) -> String {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
}

/// Measures the JSON string that `text` starts with, in bytes and with its quotes. An unclosed one runs to the end.
pub fn string_length(text: &str) -> usize {
    let mut length = 1;
    while let Some(byte) = text.as_bytes().get(length) {
        length += if *byte == b'\\' { 2 } else { 1 };
        if *byte == b'"' {
            break;
        }
    }
    length.min(text.len())
}

/// Replaces each string value, at any depth, with what `rewrite` makes of it.
pub fn rewrite_strings(value: &mut Value, rewrite: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = rewrite(text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_strings(item, rewrite)),
        Value::Object(fields) => fields.values_mut().for_each(|field| rewrite_strings(field, rewrite)),
        _ => {}
    }
}

/// Tells whether `value` has contents more than `allowed` levels down. A value near serde_json's depth limit would
/// parse here, and then not from inside a saved trace.
pub fn is_too_deep(value: &Value, allowed: usize) -> bool {
    let deeper = |inner| allowed == 0 || is_too_deep(inner, allowed - 1);
    match value {
        Value::Array(items) => items.iter().any(deeper),
        Value::Object(fields) => fields.values().any(deeper),
        _ => false,
    }
}

/// Finds the first number, at any depth, for which `fits` holds.
pub fn find_number(value: &Value, fits: fn(&Number) -> bool) -> Option<&Number> {
    match value {
        Value::Number(number) => fits(number).then_some(number),
        Value::Array(items) => items.iter().find_map(|item| find_number(item, fits)),
        Value::Object(fields) => fields.values().find_map(|field| find_number(field, fits)),
        _ => None,
    }
}

/// Tells whether this whole number comes out with other digits from a language that has only 64-bit floats, as
/// JavaScript does.
pub fn is_rounded_as_a_float(number: &Number) -> bool {
    !number.is_f64() && number.as_f64().is_some_and(|float| float.to_string() != number.to_string())
}

/// Tells whether this is a whole number that was too long for 64 bits, and so lost its last digits when it was read. A
/// measurement such as 5.97e24 has too few digits to be one.
pub fn has_lost_digits(number: &Number) -> bool {
    const LARGEST_EXACT: f64 = (1_u64 << 53) as f64;
    const MAX_DIGITS_OF_A_MEASUREMENT: usize = 12;
    let digits = |float: f64| float.abs().to_string().trim_end_matches('0').len();
    number.is_f64()
        && number.as_f64().is_some_and(|it| it.abs() > LARGEST_EXACT && digits(it) > MAX_DIGITS_OF_A_MEASUREMENT)
}

/// Lists an object's fields, sorted by name. The map keeps the order in which they were written, and nothing that feeds
/// a random draw or a duplicate check may rely on that.
pub fn by_name(object: &Object) -> Vec<(&String, &Value)> {
    let mut fields: Vec<_> = object.iter().collect();
    fields.sort_unstable_by_key(|(name, _)| *name);
    fields
}

/// Writes compact JSON with every object's fields sorted by name, so that their order makes no difference.
pub fn canonical(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    sorted.to_string()
}

/// Compares two values as JSON means them, where 20 and 20.0 are one number.
pub fn is_equal(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(a), Value::Number(b)) => a == b || ((a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64()),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_equal(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(name, a)| b.get(name).is_some_and(|b| is_equal(a, b)))
        }
        _ => one == other,
    }
}

/// Gives the items of the list under `key`, or no items if there is no such list.
pub fn array_at<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_string_ends_at_its_first_unescaped_quote() {
        assert_eq!(
            [r#""a", "b""#, r#""a\"b" "#, r#""a\\" "#, r#""open"#, r#""a\"#].map(string_length),
            [3, 6, 5, 5, 3]
        );
    }

    #[test]
    fn depth_counts_the_levels_that_have_contents() {
        assert_eq!([1, 2].map(|allowed| is_too_deep(&json!({ "a": [1] }), allowed)), [true, false]);
    }

    #[test]
    fn equality_ignores_the_order_of_fields_and_a_zero_fraction() {
        assert!(is_equal(&json!({ "a": [20], "b": 1 }), &json!({ "b": 1, "a": [20.0] })));
        assert!(!is_equal(&json!({ "a": 1 }), &json!({ "a": 1, "b": 1 })));
        assert!(!is_equal(&json!(9_007_199_254_740_993_u64), &json!(9_007_199_254_740_992_u64)));
        assert_eq!(canonical(&json!({ "b": { "d": 1, "c": 2 }, "a": 3 })), r#"{"a":3,"b":{"c":2,"d":1}}"#);
    }

    #[test]
    fn a_long_id_loses_digits_and_a_large_measurement_does_not() {
        let number = |text: &str| serde_json::from_str::<Number>(text).unwrap();
        assert_eq!(
            ["9007199254740992", "9007199254740993"].map(|it| is_rounded_as_a_float(&number(it))),
            [false, true]
        );
        assert_eq!(
            ["123456789012345678901234", "5.97e24", "12"].map(|it| has_lost_digits(&number(it))),
            [true, false, false]
        );
    }

    #[test]
    fn a_missing_or_mistyped_field_reads_as_empty() {
        let value = json!({ "text": "a", "list": [1] });
        assert_eq!(["/text", "/list", "/none"].map(|pointer| text_at(&value, pointer)), ["a", "", ""]);
        assert_eq!(["list", "text", "none"].map(|key| array_at(&value, key).len()), [1, 0, 0]);
    }
}
