//! Finds the ids in a call that the model was never given, since those can only be guesses.

use std::sync::Arc;

use rebound_base::json::by_name;
use rebound_base::text::{Words, fold, has_phrase, name_words};
use rebound_base::values::number_words::numbers_in_words;
use rebound_base::values::{MentionValue, is_id, is_name_of_id, values};
use rebound_llm::{Invocation, mentions_media};
use serde_json::Value;

use crate::config::ToolSpec;
use crate::trace::{Run, remembered};

/// The most groups in which an id may be written.
const MAX_PARTS: usize = 8;
const CREATING: &[&str] = &["add", "create", "insert", "new", "put", "register", "save", "upsert", "write"];

/// Lists the guessed ids of a call to `tool`, each with the name that it stands under. Of the last of `runs`, only the
/// first `calls_seen` calls count as sources.
pub fn guesses<'a>(
    runs: &'a [Arc<Run>],
    call: &Invocation,
    tool: &'a ToolSpec,
    calls_seen: usize,
) -> impl Iterator<Item = (String, String)> + use<'a> {
    let is_guess = move |(_, id): &(String, String)| {
        !is_listed(&tool.parameters, id) && !is_known(runs, id, calls_seen) && !has_unseen_sources(runs)
    };
    ids(&call.without_idempotency_key()).into_iter().filter(is_guess)
}

/// Whether another agent's model was shown something that Rebound cannot read, such as an image. Any value may be from there.
pub fn has_unseen_sources(runs: &[Arc<Run>]) -> bool {
    let has_media =
        |run: &Run| mentions_media(run.question()) || run.calls().filter_map(|call| call.output()).any(mentions_media);
    runs.iter().any(|run| run.is_external() && (!run.unread().is_empty() || has_media(run)))
}

/// Lists the guessed ids with which the last of `runs` has changed something.
pub fn in_changes(runs: &[Arc<Run>]) -> Vec<String> {
    let Some(run) = runs.last() else { return Vec::new() };
    let acted = run.calls().enumerate().filter(|(_, call)| !call.side_effects.is_empty());
    let guessed = acted.filter_map(|(position, call)| {
        let tool = run.tool(&call.invocation().name).filter(|tool| !tool.metadata.remembers)?;
        guesses(runs, call.invocation(), tool, position).find(|(name, _)| !may_be_chosen(tool, name))
    });
    guessed.map(|(_, id)| id).collect()
}

/// Whether the id under this name may be the model's to choose, as that of something new or of the request itself is.
pub fn may_be_chosen(tool: &ToolSpec, name: &str) -> bool {
    name.contains("request") || name_words(&tool.name).iter().any(|word| CREATING.contains(&word.as_str()))
}

/// Lists each id-like value, at any depth, with the name that it stands under.
pub fn ids(call: &Invocation) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let mut open: Vec<(&String, &Value)> = by_name(&call.arguments);
    while let Some((name, value)) = open.pop() {
        let is_named_id = is_name_of_id(name);
        match value {
            Value::Object(fields) => open.extend(by_name(fields)),
            Value::Array(items) => open.extend(items.iter().map(|item| (name, item))),
            Value::String(text) if !text.is_empty() && (is_named_id || has_shape_of_id(text)) => {
                found.push((name.clone(), text.clone()))
            }
            Value::Number(number) if is_named_id => found.push((name.clone(), number.to_string())),
            _ => {}
        }
    }
    found
}

/// Whether a text looks like an id. A date, a path, a sum, a colour, a period or a short term such as "A4" is the model's to write.
fn has_shape_of_id(text: &str) -> bool {
    let is_one_token = text.chars().all(|c| c.is_ascii_alphanumeric() || "#_-".contains(c)) || text.contains('@');
    let is_term = text.len() <= 5 && !text.contains('-') && text.matches(char::is_numeric).count() < 3;
    let is_colour = text.strip_prefix('#').is_some_and(|hex| hex.len() == 6 && u32::from_str_radix(hex, 16).is_ok());
    let is_year = |part: &str| part.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
    let is_period = text.len() <= 8 && text.split(['-', '_']).any(is_year);
    let has_date = values(text).iter().any(|mention| matches!(mention.value, MentionValue::Date(_)));
    is_one_token && is_id(text) && !(is_term || is_colour || is_period || has_date)
}

/// Whether the id is among the values that the schema allows. An example in a description is no source: models copy those.
fn is_listed(schema: &Value, id: &str) -> bool {
    let is_it = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned) == id;
    match schema {
        Value::Object(keywords) => keywords.iter().any(|(keyword, value)| match keyword.as_str() {
            "enum" => value.as_array().is_some_and(|options| options.iter().any(is_it)),
            "const" | "default" if is_it(value) => true,
            _ => is_listed(value, id),
        }),
        Value::Array(parts) => parts.iter().any(|part| is_listed(part, id)),
        _ => false,
    }
}

fn is_known(runs: &[Arc<Run>], id: &str, calls_seen: usize) -> bool {
    let Some(last) = runs.last() else { return false };
    let all = || std::iter::once(last.as_ref()).chain(remembered(runs).rev());
    let calls = last.calls().take(calls_seen).chain(all().skip(1).flat_map(Run::calls));
    let results = calls.filter_map(|call| match call.output() {
        Some(output) => Some(output),
        // An error may repeat the guess, or offer the right id.
        None if ids(&call.asked).iter().any(|(_, given)| given == id) => None,
        None => call.result.as_ref().map(|result| result.text.as_str()),
    });
    all().any(|run| user_wrote(run.question(), id))
        || results.chain([last.start.system.as_str()]).any(|text| has_phrase(text, id))
}

/// Whether the user gave this id. They may leave out an id's prefix, put its gaps elsewhere, or spell a small number. A part of one is another id.
fn user_wrote(text: &str, id: &str) -> bool {
    let (words, folded) = (Words::of(text), fold(id));
    let digits = id.trim_start_matches(|c: char| !c.is_ascii_digit());
    let each: Vec<&str> = words.iter().collect();
    let is_in_groups = (1..=MAX_PARTS).flat_map(|length| each.windows(length)).any(|parts| parts.concat() == folded);
    let is_spelled = numbers_in_words(&each).any(|number| number.to_string() == id);
    // Some scripts leave no gap around an id.
    let is_a_value = values(text).iter().any(|mention| fold(&mention.text) == folded);
    is_a_value || is_in_groups || is_spelled || words.has(id) || (digits.len() >= 3 && words.has(digits))
}
