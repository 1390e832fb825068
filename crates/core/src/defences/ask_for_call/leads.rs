//! Works out which calls a run could still make: each tool that reads, with the values that are at hand for it.

use std::sync::Arc;

use rebound_base::distinct;
use rebound_base::json::is_equal;
use rebound_base::text::{fold, name_words};
use rebound_base::values::is_name_of_id;
use serde_json::Value;

use super::subjects;
use crate::config::ToolSpec;
use crate::schema::keywords::required;
use crate::trace::{Call, Run, remembered};

/// With more values than this, a parameter is left to the model.
const MAX_OPTIONS: usize = 20;
/// Only so many of the earlier runs are searched for values.
const MAX_EARLIER_RUNS: usize = 3;

/// Where the values for a call come from. The first counts for the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// The question has an id or a name that no result is about.
    Question,
    /// A result has a field that the tool takes.
    Result,
    /// The model must find them itself, or the tool needs none.
    Model,
}

/// A tool that could be called next.
#[derive(Clone)]
pub struct Lead<'a> {
    /// The tool itself.
    pub tool: &'a ToolSpec,
    /// The values that a parameter may have, for each that is not left to the model. Asked freely, a small model copies its
    /// last call.
    pub options: Vec<(String, Vec<Value>)>,
    /// Where those values come from.
    pub source: Source,
}

impl<'a> Lead<'a> {
    /// Makes a lead whose arguments are all left to the model.
    pub fn free(tool: &'a ToolSpec) -> Self {
        Self { tool, options: Vec::new(), source: Source::Model }
    }

    /// Makes a lead about this subject of the question, if its tool requires just one thing.
    pub fn about(tool: &'a ToolSpec, subject: &str) -> Option<Self> {
        let [name] = required(&tool.parameters).collect::<Vec<_>>()[..] else { return None };
        Some(Self { tool, options: vec![(name.into(), vec![subject.into()])], source: Source::Question })
    }
}

/// Lists the leads of the last of `runs`. A tool that has answered is only one for an id of the question.
pub fn of(runs: &[Arc<Run>]) -> Vec<Lead<'_>> {
    let Some(run) = runs.last() else { return Vec::new() };
    let (fresh, open_ids) = (fields_in(run), subjects::open_ids(run));
    let older: Vec<_> = remembered(runs).rev().take(MAX_EARLIER_RUNS).flat_map(fields_in).collect();
    let lead = |tool| {
        let (mut lead, calls) =
            (Lead::free(tool), || run.calls().filter(|call: &&Call| call.invocation().name == tool.name));
        for name in required(&tool.parameters) {
            let is_untried = |value: &Value| {
                !calls().any(|call| call.invocation().arguments.get(name).is_some_and(|it| is_equal(it, value)))
            };
            let found_in = |fields: &[Field]| {
                let fitting = fields.iter().filter(|field| !field.is_argument && is_same_field(name, &field.name));
                distinct(fitting.map(|field| field.value.clone()).filter(is_untried).take(10 * MAX_OPTIONS))
            };
            let asked: Vec<Value> = open_ids
                .iter()
                .filter(|id| could_be(id, name, fresh.iter().chain(&older)))
                .map(|id| id.as_str().into())
                .filter(is_untried)
                .collect();
            let sources =
                [(Source::Question, asked), (Source::Result, found_in(&fresh)), (Source::Result, found_in(&older))];
            match sources.into_iter().find(|(_, values)| !values.is_empty()) {
                Some((source, values)) => {
                    lead.source = lead.source.min(source);
                    lead.options.extend((values.len() <= MAX_OPTIONS).then(|| (name.to_owned(), values)));
                }
                // The id can then only be a plain number in the question.
                None if takes_an_id(name) && !(open_ids.is_empty() && run.question().contains(char::is_numeric)) => {
                    return None;
                }
                None => {}
            }
        }
        let is_done =
            calls().any(|call| call.output().is_some() || (lead.source == Source::Model && call.reached_tool()));
        (lead.source == Source::Question || !is_done).then_some(lead)
    };
    run.read_only_tools().filter_map(lead).collect()
}

/// One value in a result, or in the call that gave it.
struct Field {
    name: String,
    value: Value,
    is_argument: bool,
}

fn fields_in(run: &Run) -> Vec<Field> {
    let mut fields = Vec::new();
    for (call, output) in run.calls().filter_map(|call| Some((call.invocation(), call.output()?))) {
        let result = serde_json::from_str(output).unwrap_or(Value::Null);
        let mut open: Vec<(&str, &Value)> =
            call.arguments.iter().map(|(name, value)| (name.as_str(), value)).chain([("", &result)]).collect();
        while let Some((name, value)) = open.pop() {
            match value {
                Value::Object(inner) => open.extend(inner.iter().rev().map(|(name, value)| (name.as_str(), value))),
                Value::Array(items) => open.extend(items.iter().rev().map(|item| (name, item))),
                Value::String(_) | Value::Number(_) => {
                    let is_argument = call.arguments.values().any(|it| it == value);
                    fields.push(Field { name: name.into(), value: value.clone(), is_argument });
                }
                Value::Null | Value::Bool(_) => {}
            }
        }
    }
    fields
}

/// Whether a parameter is named like an id.
pub fn takes_an_id(parameter: &str) -> bool {
    let is_id_word = |word: &String| matches!(word.as_str(), "number" | "no" | "code" | "ref" | "reference" | "email");
    is_name_of_id(parameter) || name_words(parameter).last().is_some_and(is_id_word)
}

/// Whether this id could be a value of the parameter, going by the ids that each field has had.
fn could_be<'a>(id: &str, parameter: &str, known: impl Iterator<Item = &'a Field> + Clone) -> bool {
    let letters = |id: &str| fold(id).replace(char::is_numeric, "");
    let is_like_it = |field: &&Field| field.value.as_str().is_some_and(|it| letters(it) == letters(id));
    let mut own = known.clone().filter(|field| is_same_field(parameter, &field.name)).peekable();
    match own.peek() {
        Some(_) => own.any(|field| is_like_it(&field)),
        None => takes_an_id(parameter) && !known.clone().any(|field| is_like_it(&field)),
    }
}

/// Whether a parameter and a result's key name the same thing. `order_id` is `orderId`, and may be a result's plain `id`.
fn is_same_field(parameter: &str, key: &str) -> bool {
    let (parameter, key) = (name_words(parameter), name_words(key));
    !key.is_empty() && (key.ends_with(&parameter) || (parameter.ends_with(&key) && key != ["name"]))
}
