//! Writes the results that the relay gives in a server's place.

use rebound_core::schema::keywords::properties;
use rebound_core::schema::validator::Validator;
use serde_json::{Value, json};

use super::json_rpc::{self, field, with_field};

fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

/// Writes a response whose result is an error that the model is meant to read.
pub(super) fn failure(id: &str, text: &str) -> String {
    json_rpc::response(id, &json!({ "resultType": "complete", "content": [text_block(text)], "isError": true }))
}

/// Writes a response whose result is this text, which the model must read whole. Clients refuse a result that lacks the
/// data which its tool promises, and some show the model only that data. So where the text cannot stand for it, the result
/// is marked as an error.
pub(super) fn explained(id: &str, definition: &Value, text: &str) -> String {
    match definition.get("outputSchema").map(|schema| wrapped(schema, text)) {
        Some(None) => failure(id, text),
        structured => success(id, text, structured.flatten()),
    }
}

/// Writes a response whose result a silent fault has spoiled.
pub(super) fn spoiled(id: &str, definition: &Value, text: &str) -> String {
    let fitting = |schema| wrapped(schema, text).or_else(|| serde_json::from_str(text).ok());
    success(id, text, definition.get("outputSchema").and_then(fitting))
}

fn success(id: &str, text: &str, structured: Option<Value>) -> String {
    let result = json!({ "resultType": "complete", "content": [text_block(text)] }).to_string();
    let result =
        structured.map_or_else(|| result.clone(), |data| with_field(&result, "structuredContent", &data.to_string()));
    with_field(&json_rpc::response(id, &Value::Null), "result", &result)
}

/// Gives the text as data, if the schema only asks for one text. The official SDKs describe a plain result that way.
fn wrapped(schema: &Value, text: &str) -> Option<Value> {
    let [(name, _)] = properties(schema).collect::<Vec<_>>()[..] else { return None };
    Some(json!({ name: text })).filter(|data| Validator::new(schema).problems(data).is_empty())
}

/// Gives a server's response under the client's id, with each of these notes added to its content.
pub(super) fn passed_on(id: &str, response: &str, notes: &[String]) -> String {
    let response = with_field(response, "id", id);
    let with_notes = || {
        let result = field(&response, "result")?;
        let mut blocks: Vec<Value> = serde_json::from_str(&field(&result, "content")?).ok()?;
        blocks.extend(notes.iter().map(|note| text_block(note)));
        Some(with_field(&response, "result", &with_field(&result, "content", &json!(blocks).to_string())))
    };
    (!notes.is_empty()).then(with_notes).flatten().unwrap_or(response)
}
