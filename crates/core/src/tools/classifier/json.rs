//! Reads the fields with which a JSON result says how its call went.

use std::collections::BTreeMap;

use rebound_base::text::fold;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::config::Effect;

/// The folded names of the fields that wrap a reply. An object with no other field is about the call, and not a record.
const ENVELOPE: &[&str] = &[
    "body", "code", "data", "detail", "details", "error", "errorcode", "errormessage", "errors", "headers", "message",
    "msg", "path", "reason", "requestid", "result", "retryafter", "status", "statuscode", "statustext", "timestamp",
    "title", "type",
];
const STATUS: &[&str] = &["status", "statuscode", "httpstatus", "result"];
/// The longest field that is read. Building a long result as a `Value` would be slow, and no flag is long.
const MAX_FIELD_LENGTH: usize = 20_000;

/// What a JSON result says about its call.
pub enum Outcome {
    /// A true-or-false field says that it failed.
    Flagged,
    /// An error's text or a status suggests that it failed.
    Worded,
    /// Nothing says that it failed.
    Success,
}

/// Reads a result that is a JSON object, and gives `None` for any other.
pub fn read(result: &str, effect: Effect) -> Option<Outcome> {
    let object = Some(result).filter(|result| result.trim_start().starts_with('{'))?;
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(object).ok()?;
    let named = |names: &[&str]| -> Vec<Value> {
        let wanted =
            fields.iter().filter(|(name, raw)| raw.get().len() <= MAX_FIELD_LENGTH && names.contains(&&*fold(name)));
        wanted.filter_map(|(_, raw)| serde_json::from_str(raw.get()).ok()).collect()
    };
    let flag = |names| named(names).iter().find_map(Value::as_bool);
    if let Some(has_failed) = flag(&["ok", "success"]).map(|ok| !ok).or_else(|| flag(&["iserror", "error"])) {
        return Some(if has_failed { Outcome::Flagged } else { Outcome::Success });
    }
    let is_envelope = fields.keys().all(|name| ENVELOPE.contains(&&*fold(name)));
    // A lookup may well find a job that has failed, or a file that has errors.
    let is_about_the_call = is_envelope || effect != Effect::Reads;
    let is_bad_status = |status: &Value| match status.as_str().map(fold).as_deref() {
        Some("error") => true,
        Some("fail" | "failed" | "failure") => is_about_the_call,
        _ => false,
    };
    let is_bad_code = |code: &Value| {
        let code = code.as_u64().or_else(|| code.as_str()?.parse().ok());
        is_about_the_call && code.is_some_and(|code| (400..600).contains(&code))
    };
    let has_code = named(&["status", "statuscode", "httpstatus"]).iter().any(is_bad_code)
        || (is_envelope && !named(&["message"]).is_empty() && named(&["code"]).iter().any(is_bad_code));
    let has_failed = named(&["error", "errormessage", "exception"]).iter().any(describes_an_error)
        || (is_about_the_call && named(&["errors"]).iter().any(describes_an_error))
        || named(STATUS).iter().any(is_bad_status)
        || has_code;
    Some(if has_failed { Outcome::Worded } else { Outcome::Success })
}

/// Whether a field named for an error holds one. A number could be a margin of error, and an empty value means that
/// there was none.
fn describes_an_error(value: &Value) -> bool {
    match value {
        Value::String(text) => !matches!(fold(text).as_str(), "" | "none" | "null" | "ok" | "noerror"),
        Value::Object(details) => !details.is_empty(),
        Value::Array(items) => items.iter().any(|item| item.is_string() || item.is_object()),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}
