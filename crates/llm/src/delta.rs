//! Joins the pieces in which a stream sends a JSON value, without knowing what its fields mean.

use serde_json::Value;

/// The fields whose text is prose, in which the same piece may well come twice in a row.
const PROSE: [&str; 7] = ["content", "reasoning", "reasoning_content", "refusal", "summary", "text", "thinking"];

/// Adds the next piece to what has come so far, as the official clients do. Texts are joined, objects are merged, and
/// the items of a list are merged by their `index` or else appended. A label that every piece repeats is kept once.
pub fn accumulate(whole: &mut Value, piece: Value) {
    match (whole, piece) {
        (_, Value::Null) => {}
        (Value::String(text), Value::String(more)) => text.push_str(&more),
        (Value::Object(fields), Value::Object(more)) => {
            for (name, value) in more {
                let known = fields.entry(name.as_str()).or_insert(Value::Null);
                if !known.is_string() || *known != value || PROSE.contains(&name.as_str()) {
                    accumulate(known, value);
                }
            }
        }
        (Value::Array(items), Value::Array(more)) => {
            for item in more {
                let is_continued = |last: &&mut Value| {
                    item.get("index").is_some() && ["index", "type"].iter().all(|it| last.get(it) == item.get(it))
                };
                match items.last_mut().filter(is_continued) {
                    Some(last) => accumulate(last, item),
                    None => items.push(item),
                }
            }
        }
        (whole, piece) => *whole = piece,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn prose_is_joined_and_a_repeated_label_is_kept_once() {
        let mut whole = Value::Null;
        for text in ["ha", "ha"] {
            accumulate(&mut whole, json!({ "details": [{ "index": 0, "format": "v1", "text": text }], "none": null }));
        }
        accumulate(&mut whole, json!({ "details": [{ "index": 0, "signature": "s" }, { "index": 1 }] }));
        let first = json!({ "index": 0, "format": "v1", "text": "haha", "signature": "s" });
        assert_eq!(whole, json!({ "details": [first, { "index": 1 }], "none": null }));
    }
}
