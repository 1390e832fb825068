//! Decides whether a call is an earlier write over again.
//!
//! A tool's `key` settles that. Without one, the arguments do, and a model that is unsure of a write seldom repeats it to
//! the letter. So a difference only makes a new write if it is in something that names a record or an amount.

use std::collections::BTreeSet;
use std::sync::Arc;

use rebound_base::json::{Object, canonical, is_equal};
use rebound_base::text::{name_words, normalize};
use rebound_base::values::{is_id, is_name_of_id};
use rebound_llm::{Invocation, is_idempotency_key};
use serde_json::Value;

use super::{Call, Run};
use crate::config::Effect;

/// The last words of the names of parameters that only comment on a write.
const REMARKS: &[&str] = &[
    "comment", "description", "details", "explanation", "justification", "memo", "nonce", "note", "notes", "rationale",
    "reason", "remark", "remarks", "timestamp", "why",
];

/// How far a call is from an earlier one. Of several differences, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Similarity {
    /// The arguments are the same, or the same in the fields of the tool's key.
    Same,
    /// Only a remark, an optional argument or the spelling of a value differs.
    Reworded,
    /// A text differs, and nothing shows whether it is another message or the first in other words.
    Unclear,
    /// It is about another tool, record, amount or message.
    Different,
}

/// Compares `later` with `earlier`. Both belong to `runs`, whose messages and results show which values are real.
pub fn of(runs: &[Arc<Run>], earlier: &Call, later: &Invocation) -> Similarity {
    of_calls(runs, earlier.invocation(), later)
}

/// Does the same for an earlier call that is not in the trace.
pub fn of_calls(runs: &[Arc<Run>], earlier: &Invocation, later: &Invocation) -> Similarity {
    let has_an_amount = later.arguments.iter().any(|(name, value)| value.is_number() && !is_name_of_id(name));
    match of_arguments(runs, earlier, later) {
        // Beside the same amount for the same record, a text is only a remark.
        Similarity::Unclear if has_an_amount => Similarity::Reworded,
        similarity => similarity,
    }
}

/// Compares two calls argument by argument, and assumes nothing about a text that differs.
pub fn of_arguments(runs: &[Arc<Run>], earlier: &Invocation, later: &Invocation) -> Similarity {
    let run = runs.last().filter(|_| is_same_tool(runs, &earlier.name, &later.name));
    let Some(run) = run else { return Similarity::Different };
    let tool = run.tool(&later.name);
    let key = tool.map_or(&[][..], |tool| &tool.metadata.key);
    let comparison =
        Comparison { runs, schema: tool.map_or(&Value::Null, |tool| &tool.parameters), has_key: !key.is_empty() };
    let counts = |name: &str| key.is_empty() || key.iter().any(|it| it == name);
    comparison.fields(&earlier.arguments, &later.arguments, counts)
}

/// Whether the tool that was called `earlier` is the one that the last of `runs` knows as `later`.
pub fn is_same_tool(runs: &[Arc<Run>], earlier: &str, later: &str) -> bool {
    let is_renamed = || {
        let (run, old) = (runs.last()?, runs.iter().rev().find_map(|run| run.tool(earlier))?);
        let are_both_offered =
            run.current_tools().iter().filter(|it| it.name == earlier || it.name == later).count() == 2;
        Some(!are_both_offered && old.is_defined_like(run.tool(later)?))
    };
    earlier == later || is_renamed() == Some(true)
}

impl Run {
    /// Whether two calls ask for the same thing. A change is compared exactly, or by its tool's key.
    pub fn is_same_call(&self, one: &Invocation, other: &Invocation) -> bool {
        let agree_in = |name: &String| match (one.arguments.get(name), other.arguments.get(name)) {
            (Some(one), Some(other)) => is_equal(one, other),
            (one, other) => one == other,
        };
        if one.name != other.name && self.has_renamed(&one.name, &other.name) {
            return self.is_same_call(one, &Invocation { name: one.name.clone(), ..other.clone() });
        }
        one.name == other.name
            && match self.metadata_of(one).filter(|metadata| !metadata.key.is_empty()) {
                _ if self.effect_of(one) == Effect::Reads => one.is_spelled_like(other),
                Some(metadata) => metadata.key.iter().all(agree_in),
                None => one.is_same_as(other),
            }
    }
}

struct Comparison<'a> {
    runs: &'a [Arc<Run>],
    schema: &'a Value,
    has_key: bool,
}

impl Comparison<'_> {
    fn fields(&self, one: &Object, other: &Object, counts: impl Fn(&str) -> bool) -> Similarity {
        let names: BTreeSet<&String> = one.keys().chain(other.keys()).collect();
        let compare = |name: &String| match (one.get(name), other.get(name)) {
            (Some(one), Some(other)) => self.values(name, one, other),
            _ => Similarity::Reworded,
        };
        let counted = names.into_iter().filter(|name| counts(name) && !is_idempotency_key(name));
        counted.map(compare).max().unwrap_or(Similarity::Same)
    }

    fn values(&self, name: &str, one: &Value, other: &Value) -> Similarity {
        let is_remark = !self.has_key && name_words(name).last().is_some_and(|word| REMARKS.contains(&word.as_str()));
        match (one, other) {
            _ if is_equal(one, other) => Similarity::Same,
            (Value::Object(one), Value::Object(other)) => self.fields(one, other, |_| true),
            _ if is_remark => Similarity::Reworded,
            (Value::String(one), Value::String(other)) => self.texts(name, one, other),
            (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
                let pairs = sorted(one).into_iter().zip(sorted(other));
                pairs.map(|(one, other)| self.values(name, one, other)).fold(Similarity::Reworded, Similarity::max)
            }
            (Value::Number(_), Value::Number(_)) => Similarity::Different,
            (Value::String(text), number) | (number, Value::String(text)) if text.trim() == canonical(number) => {
                Similarity::Reworded
            }
            (Value::Null, _) | (_, Value::Null) => Similarity::Reworded,
            _ if self.has_key => Similarity::Different,
            _ => Similarity::Unclear,
        }
    }

    fn texts(&self, name: &str, one: &str, other: &str) -> Similarity {
        let are_both_given = || self.was_given(one) && self.was_given(other);
        let (plain_one, plain_other) = (normalize(one.trim()), normalize(other.trim()));
        if plain_one == plain_other {
            let are_two = one.trim() != other.trim() && are_both_given();
            return if are_two { Similarity::Different } else { Similarity::Reworded };
        }
        // A model makes up a new request id for each try, so that kind of id proves nothing by itself.
        let names_a_record =
            (is_name_of_id(name) || (is_id(one) && is_id(other))) && !name.to_lowercase().contains("request");
        let is_choice = self.schema.get("properties").and_then(|it| it.get(name)?.get("enum")).is_some();
        let is_part = plain_one.contains(&plain_other) || plain_other.contains(&plain_one);
        let is_another = self.has_key || names_a_record || is_choice || (!is_part && are_both_given());
        if is_another { Similarity::Different } else { Similarity::Unclear }
    }

    /// Whether the user or a tool has written this very text. A tool that only echoes an argument does not count.
    fn was_given(&self, text: &str) -> bool {
        let text = text.trim().trim_end_matches(['.', '!']);
        let has_it = |source: &str| {
            let is_apart = |neighbour: Option<char>| !neighbour.is_some_and(char::is_alphanumeric);
            source.match_indices(text).any(|(start, _)| {
                is_apart(source.get(..start).and_then(|before| before.chars().next_back()))
                    && is_apart(source.get(start + text.len()..).and_then(|after| after.chars().next()))
            })
        };
        let gave_it = |call: &Call| call.output().is_some_and(has_it) && !call.invocation().texts().any(has_it);
        let is_in = |run: &Arc<Run>| has_it(run.question()) || has_it(&run.start.system) || run.calls().any(gave_it);
        !text.is_empty() && self.runs.iter().any(is_in)
    }
}

/// Sorts the items, since the order of a list does not make another write of it.
fn sorted(items: &[Value]) -> Vec<&Value> {
    let mut sorted: Vec<&Value> = items.iter().collect();
    sorted.sort_by_cached_key(|item| canonical(item));
    sorted
}
