//! Reads the calls that a model wrote as text. It gives none unless it can read them all, since half of a reply's calls
//! would pass for the whole.

use rebound_base::json::is_too_deep;
use rebound_llm::{Arguments, Invocation};
use serde_json::{Deserializer, Value};

/// A longer text is a document, which may well quote a call.
const MAX_LENGTH: usize = 8000;
const GEMMA_QUOTE: &str = "<|\"|>";

/// Reads every call in `text`, if each is to one of `tools`.
pub fn read(text: &str, tools: &[&str]) -> Option<Vec<Invocation>> {
    let mut rest = Some(text).filter(|text| text.len() <= MAX_LENGTH)?;
    let mut calls = Vec::new();
    while let Some((start, reader)) = next_opening(rest, tools) {
        let (found, after) = reader(rest.get(start..)?)?;
        calls.push(found);
        rest = after;
    }
    Some(calls).filter(|calls| !calls.is_empty() && calls.iter().all(|call| tools.contains(&call.name.as_str())))
}

/// Reads the call at the start of a text, and gives what follows it.
type Reader = fn(&str) -> Option<(Invocation, &str)>;

fn next_opening(text: &str, tools: &[&str]) -> Option<(usize, Reader)> {
    let marked = [("{", as_json as Reader), ("call:", as_gemma), ("<function=", as_tags)];
    let marked = marked.into_iter().filter_map(|(opening, reader)| Some((text.find(opening)?, reader)));
    let is_whole_name =
        |start: &usize| !text.get(..*start).unwrap_or_default().ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let in_code = tools
        .iter()
        .filter_map(|tool| text.match_indices(&format!("{tool}(")).map(|(start, _)| start).find(is_whole_name));
    marked.chain(in_code.map(|start| (start, as_code as Reader))).min_by_key(|(start, _)| *start)
}

/// Reads the JSON value at the start of a text.
fn value(text: &str) -> Option<(Value, &str)> {
    let mut values = Deserializer::from_str(text).into_iter::<Value>();
    let first = values.next()?.ok().filter(|value| !is_too_deep(value, 30))?;
    Some((first, text.get(values.byte_offset()..)?))
}

/// Reads `{"name": …, "arguments": {…}}`, and its usual other spellings.
fn as_json(text: &str) -> Option<(Invocation, &str)> {
    let (whole, rest) = value(text)?;
    let call = whole.get("function").filter(|it| it.is_object()).unwrap_or(&whole);
    let name = ["name", "tool", "function"].into_iter().find_map(|key| call.get(key)?.as_str())?;
    let call = match ["arguments", "parameters", "args", "input"].into_iter().find_map(|key| call.get(key))? {
        Value::String(written) => Invocation::parse(name, written),
        arguments => Invocation { name: name.into(), arguments: arguments.as_object()?.clone() },
    };
    call.unreadable().is_none().then_some((call, rest))
}

/// Reads Gemma's `call:name{key:<|"|>text<|"|>,other:5}`.
fn as_gemma(text: &str) -> Option<(Invocation, &str)> {
    let (name, rest) = text.strip_prefix("call:")?.split_once('{')?;
    let (arguments, rest) = named_values(rest, ':', '}')?;
    Some((Invocation { name: name.trim().into(), arguments }, rest))
}

/// Reads `name(key="text", other=5)`.
fn as_code(text: &str) -> Option<(Invocation, &str)> {
    let (name, rest) = text.split_once('(')?;
    let (arguments, rest) = named_values(rest, '=', ')')?;
    Some((Invocation { name: name.into(), arguments }, rest))
}

fn named_values(mut rest: &str, sign: char, closing: char) -> Option<(Arguments, &str)> {
    let mut arguments = Arguments::new();
    loop {
        rest = rest.trim_start_matches([',', ' ', '\n']);
        if let Some(after) = rest.strip_prefix(closing) {
            return Some((arguments, after));
        }
        let (name, after) =
            rest.split_once(sign).filter(|(name, _)| name.trim().chars().all(|c| c.is_alphanumeric() || c == '_'))?;
        let (found, after) = literal(after.trim_start(), closing)?;
        arguments.insert(name.trim().into(), found);
        rest = after;
    }
}

fn literal(text: &str, closing: char) -> Option<(Value, &str)> {
    if let Some((quoted, rest)) =
        [GEMMA_QUOTE, "'"].into_iter().find_map(|quote| text.strip_prefix(quote)?.split_once(quote))
    {
        return Some((quoted.into(), rest));
    }
    if text.starts_with(['"', '[', '{']) {
        return value(text);
    }
    let (bare, rest) = text.split_at(text.find([',', closing])?);
    Some((serde_json::from_str(&bare.to_lowercase()).ok()?, rest))
}

/// Reads `<function=name><parameter=key>text</parameter></function>`. Every value is a text there.
fn as_tags(text: &str) -> Option<(Invocation, &str)> {
    let (inside, rest) = text.strip_prefix("<function=")?.split_once("</function>")?;
    let (name, body) = inside.split_once('>')?;
    if !body.contains("<parameter=") {
        return Some((Invocation::parse(name, body), rest)).filter(|(call, _)| call.unreadable().is_none());
    }
    let argument = |tag: &str| {
        let (key, written) = tag.split_once("</parameter>")?.0.split_once('>')?;
        Some((key.to_owned(), Value::from(written.trim())))
    };
    let arguments = body.split("<parameter=").skip(1).map(argument).collect::<Option<_>>()?;
    Some((Invocation { name: name.into(), arguments }, rest))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_notation_is_read() {
        let expected = vec![Invocation::new("tide", json!({ "port": "Brest, FR", "days": 2 }))];
        for text in [
            r#"<tool_call>{"name": "tide", "arguments": {"port": "Brest, FR", "days": 2}}</tool_call>"#,
            r#"Sure. ```json [{"type": "function", "function": {"name": "tide", "arguments": "{\"port\": \"Brest, FR\", \"days\": 2}"}}]```"#,
            r#"<|tool_call>call:tide{port:<|"|>Brest, FR<|"|>,days:2}<tool_call|>"#,
            "[tide(port='Brest, FR', days=2)]",
            r#"<function=tide>{"port": "Brest, FR", "days": 2}</function>"#,
        ] {
            assert_eq!(read(text, &["tide"]).as_ref(), Some(&expected), "{text}");
        }
        let tags = "<function=tide>\n<parameter=port>\nBrest\n</parameter>\n</function> tide()";
        assert_eq!(
            read(tags, &["tide"]).unwrap().iter().map(Invocation::signature).collect::<Vec<_>>(),
            ["tide(Brest)", "tide()"]
        );
    }

    #[test]
    fn nothing_is_read_unless_everything_is() {
        let good = r#"{"name": "tide", "arguments": {}}"#;
        for bad in [
            r#"{"name": "tide", "arguments": {"port": "Br"#,
            r#"{"name": "sink", "arguments": {}}"#,
            "tide(port)",
            "tide(port=here)",
        ] {
            assert_eq!(read(&format!("{good} {bad}"), &["tide"]), None, "{bad}");
        }
    }
}
