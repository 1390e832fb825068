//! Holds back a call with an id that the model was never given, since that can only be a guess.

use std::sync::Arc;

use rebound_base::json::by_name;
use rebound_base::text::{Words, fold, has_phrase};
use rebound_base::values::number_words::numbers_in_words;
use rebound_base::values::{MentionValue, is_id, is_name_of_id, values};
use rebound_llm::Invocation;
use serde_json::Value;

use super::{About, Concern, Hooks};
use crate::config::ToolSpec;
use crate::pipeline::CallContext;
use crate::tools::ToolError;
use crate::trace::{FailureKind, Run, remembered};

const MAX_LOOKUPS: usize = 4;
/// The most groups in which an id may be written.
const MAX_PARTS: usize = 8;

const EXPLANATION: &str = "An id that is in no message and no result is not used the first time.";

/// The hooks of Check the arguments' sources.
pub struct CheckSources;

impl Hooks for CheckSources {
    fn about(&self) -> About {
        let about = About::new(Concern::BadCall, "Check the arguments' sources", EXPLANATION);
        About { goes_first: true, works_in_proxy: true, ..about }
    }

    /// A model that was told, and insists, is let through.
    fn hold(&self, context: &CallContext<'_>, call: &Invocation, tool: &ToolSpec) -> Option<ToolError> {
        let run = context.runs.last()?;
        let earlier_replies = run.iterations.split_last()?.1.iter().flat_map(|iteration| &iteration.calls);
        let held_back = earlier_replies.filter(|it| it.failure() == Some(FailureKind::Unsourced));
        let held: Vec<_> = held_back.flat_map(|it| ids(&it.asked)).map(|(_, id)| id).collect();
        let is_guess = |(_, id): &(String, String)| {
            !held.contains(id) && !is_listed(&tool.parameters, id) && !is_known(context.runs, id)
        };
        let (argument, value) = ids(&call.without_idempotency_key()).into_iter().find(is_guess)?;
        // A tool that needs the same id cannot find it.
        let needs_it =
            |tool: &ToolSpec| tool.parameters.get("properties").is_some_and(|it| it.get(&argument).is_some());
        let lookups = run.read_only_tools().filter(|tool| tool.name != call.name && !needs_it(tool));
        let lookups = lookups.take(MAX_LOOKUPS).map(|tool| tool.name.clone()).collect();
        Some(ToolError::Unsourced { argument, value, lookups })
    }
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

fn is_known(runs: &[Arc<Run>], id: &str) -> bool {
    let Some(last) = runs.last() else { return false };
    let all = || std::iter::once(last.as_ref()).chain(remembered(runs).rev());
    let results = all().flat_map(Run::calls).filter_map(|call| match call.output() {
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
