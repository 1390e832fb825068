//! Parses a long text of JSON a little at a time, so that a page can draw in between.

use futures::future::LocalBoxFuture;
use serde_json::{Deserializer, Value};

use crate::json::Object;
use crate::json_error::describe_json_error;

/// The most bytes that are parsed in one go, unless they are one text.
const WINDOW: usize = 256 << 10;
/// The most lists and objects that may be open around a part. serde_json has its own limit within one.
const MAX_OPEN: usize = 60;

/// Lets other work have a turn, and hears what share of this work is done.
pub type Pause<'a> = &'a dyn Fn(f64) -> LocalBoxFuture<'static, ()>;

/// Stands for a [`Pause`] where nothing else has to run.
pub fn no_pause(_done: f64) -> LocalBoxFuture<'static, ()> {
    Box::pin(std::future::ready(()))
}

/// A list or an object that was too long to parse in one go.
enum Open {
    List(Vec<Value>),
    /// An object, with the name of the field whose value comes next.
    Object(Object, Option<String>),
}

/// Parses one JSON document, or several in a row. An error says where the text stops being JSON.
pub async fn documents(text: &str, pause: Pause<'_>) -> Result<Vec<Value>, String> {
    if text.len() <= WINDOW {
        return Deserializer::from_str(text)
            .into_iter()
            .collect::<Result<_, _>>()
            .map_err(|error| describe_json_error(&error));
    }
    let (mut rest, mut open, mut documents) = (text.trim_start(), Vec::new(), Vec::new());
    let flaw = |rest: &str| format!("it breaks off at line {}", text.lines().count() + 1 - rest.lines().count().max(1));
    while !rest.is_empty() {
        pause(1.0 - rest.len() as f64 / text.len() as f64).await;
        let (value, length) = next_part(rest, &mut open).ok_or_else(|| flaw(rest))?;
        rest = rest.get(length..).unwrap_or_default().trim_start();
        let Some(value) = value else { continue };
        let separator = match (open.last_mut(), value) {
            (None, value) => {
                documents.push(value);
                continue;
            }
            (Some(Open::List(items)), value) => {
                items.push(value);
                ','
            }
            (Some(Open::Object(_, name @ None)), Value::String(next)) => {
                *name = Some(next);
                ':'
            }
            (Some(Open::Object(fields, name)), value) => {
                fields.insert(name.take().ok_or_else(|| flaw(rest))?, value);
                ','
            }
        };
        let at_an_end = (separator == ',' && rest.starts_with([']', '}'])).then_some(rest);
        rest = rest.strip_prefix(separator).or(at_an_end).ok_or_else(|| flaw(rest))?.trim_start();
    }
    if open.is_empty() { Ok(documents) } else { Err(flaw(rest)) }
}

/// Reads a whole value, or else the bracket that opens or closes a long one. It also gives how many bytes that took.
fn next_part(rest: &str, open: &mut Vec<Open>) -> Option<(Option<Value>, usize)> {
    let window = match rest.as_bytes().first()? {
        b'[' | b'{' => rest.get(..rest.floor_char_boundary(WINDOW))?,
        closing @ (b']' | b'}') => {
            return match (open.pop()?, closing) {
                (Open::List(items), b']') => Some((Some(items.into()), 1)),
                (Open::Object(fields, None), b'}') => Some((Some(fields.into()), 1)),
                _ => None,
            };
        }
        _ => rest,
    };
    let mut values = Deserializer::from_str(window).into_iter();
    match values.next()? {
        Ok(value) => Some((Some(value), values.byte_offset())),
        Err(_) if rest.starts_with(['[', '{']) && open.len() < MAX_OPEN => {
            open.push(if rest.starts_with('[') { Open::List(Vec::new()) } else { Open::Object(Object::new(), None) });
            Some((None, 1))
        }
        Err(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use serde_json::json;

    use super::*;

    fn parsed(text: &str) -> Result<Vec<Value>, String> {
        documents(text, &no_pause).now_or_never().unwrap()
    }

    #[test]
    fn a_long_text_gives_what_one_go_would() {
        let rows: Value = (0..20_000).map(|row| json!({ "row": row, "text": "é ]}\"" })).collect();
        let whole = json!({ "empty": [], "rows": rows, "long": ["x".repeat(WINDOW + 1)], "last": 1.5 });
        assert_eq!(parsed(&format!("{whole:#}\n{whole}\n7")), Ok(vec![whole.clone(), whole, json!(7)]));
    }

    #[test]
    fn a_flaw_in_a_long_text_is_found_with_its_line() {
        let rows = "{\"a\": 1},\n".repeat(30_000);
        for end in ["{\"a\" 1}]", "{\"a\": 1}}", "1 2]", "{\"a\": "] {
            assert_eq!(parsed(&format!("[{rows}{end}")), Err("it breaks off at line 30001".into()), "{end}");
        }
    }
}
