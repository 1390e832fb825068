//! Reads and edits JSON-RPC messages as text, so that whatever is not edited stays exactly as it came.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// The method that calls a tool.
pub const CALL: &str = "tools/call";
/// The method that lists the tools.
pub const LIST: &str = "tools/list";
/// The error for a request that cannot be served.
pub const INVALID_REQUEST: i64 = -32600;
/// The error for a failure of the relay's or the server's own.
pub const INTERNAL_ERROR: i64 = -32603;

/// The outer fields of one message.
#[derive(Deserialize)]
pub struct Envelope<'a> {
    /// The id of a request or its response.
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    /// The method of a request or a notification.
    pub method: Option<String>,
    /// Its parameters.
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
}

impl<'a> Envelope<'a> {
    /// Reads a message, unless it is not a single JSON object.
    pub fn read(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok().filter(|_| text.trim_start().starts_with('{'))
    }

    /// Whether it has this method.
    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    /// Whether it is a request that the relay answers.
    pub fn is_about_tools(&self) -> bool {
        self.id.is_some() && (self.is(CALL) || self.is(LIST))
    }

    /// Gives its id as JSON.
    pub fn id_text(&self) -> &str {
        self.id.map_or("null", RawValue::get)
    }

    /// Gives its parameters as JSON.
    pub fn params_text(&self) -> &str {
        self.params.map_or("{}", RawValue::get)
    }

    /// Gives the id of the request that it cancels, if it is a cancellation.
    pub fn cancelled_id(&self) -> Option<String> {
        self.is("notifications/cancelled").then(|| field(self.params_text(), "requestId")).flatten()
    }
}

/// Gives the refusal for a message that may call a tool in a way that the relay cannot follow, such as in a batch. Passing
/// it on would let a write go by its defences.
pub fn refusal_of_hidden_call(text: &str) -> Option<String> {
    let is_hidden = Envelope::read(text).map_or_else(|| text.contains(CALL), |it| it.is(CALL) && it.id.is_none());
    is_hidden.then(|| error("null", INVALID_REQUEST, "rebound mcp takes a call only as one request of valid JSON"))
}

/// Gives one field of a JSON object, as JSON.
pub fn field(object: &str, name: &str) -> Option<String> {
    Some(serde_json::from_str::<BTreeMap<String, &RawValue>>(object).ok()?.get(name)?.get().to_owned())
}

/// Gives a JSON object with one field set to this JSON. Anything that is no object stays as it is.
pub fn with_field(object: &str, name: &str, value: &str) -> String {
    let edit = || {
        let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(object).ok()?;
        fields.insert(name.into(), serde_json::from_str(value).ok()?);
        serde_json::to_string(&fields).ok()
    };
    edit().unwrap_or_else(|| object.into())
}

/// Writes a request. Its id and its parameters are JSON.
pub fn request(id: &str, method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":{},"params":{params}}}"#, json!(method))
}

/// Writes a response with this result.
pub fn response(id: &str, result: &Value) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}

/// Writes a response with this error.
pub fn error(id: &str, code: i64, message: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{}}}"#, json!({ "code": code, "message": message }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_numbers_and_escapes_that_a_parser_would_change() {
        let result = r#"{"n":123456789012345678901234567890,"half":"\ud83d","f":1.50}"#;
        let edited = with_field(&format!(r#"{{"id":"a","result":{result}}}"#), "id", "7");
        assert_eq!(edited, format!(r#"{{"id":7,"result":{result}}}"#));
    }

    #[test]
    fn a_call_in_a_batch_or_without_an_id_is_refused() {
        let call = request("1", CALL, "{}");
        let texts = [&call, &format!("[{call}]"), &call.replace(r#""id":1,"#, ""), &call.replace("{}", "NaN"), "[1]"];
        assert_eq!(texts.map(|text| refusal_of_hidden_call(text).is_some()), [false, true, true, true, false]);
    }
}
