//! Holds the result that a silent fault is about to corrupt, with the ways of changing it that such faults share.

use std::sync::Arc;

use rebound_base::values::number_parser::NumberMention;
use rebound_llm::Invocation;
use serde_json::Value;

use crate::config::Fault;
use crate::trace::{Call, Run};

/// A tool's real result, and what is known around it.
pub struct TrueResult<'a> {
    /// The call that gave it.
    pub call: &'a Invocation,
    /// The result itself.
    pub output: &'a str,
    /// The conversation so far.
    pub runs: &'a [Arc<Run>],
    /// The staged fault that strikes it.
    pub fault: &'a Fault,
    /// What the tool says about another record, if it could be asked.
    pub neighbour: Option<String>,
}

impl TrueResult<'_> {
    /// Gives the result as JSON, if it is an object or a list.
    pub fn json(&self) -> Option<Value> {
        serde_json::from_str::<Value>(self.output).ok().filter(|it| it.is_object() || it.is_array())
    }

    /// Finds the newest other result of the same tool, either for the same call or for a different one.
    pub fn earlier(&self, for_same_call: bool) -> Option<String> {
        let calls = self.runs.iter().flat_map(|run| run.calls()).rev();
        let of_tool = calls.filter(|it| it.invocation().name == self.call.name && !it.is_corrupted());
        let fitting = of_tool.filter(|it| it.invocation().is_spelled_like(self.call) == for_same_call);
        fitting.filter_map(Call::output).find(|output| *output != self.output).map(str::to_owned)
    }

    /// Puts `word` in place of its last value, for a result that has no figure to change.
    pub fn with_last_value(&self, word: &str) -> String {
        let Some(mut json) = self.json() else { return word.into() };
        change_last(&mut json, word);
        json.to_string()
    }
}

fn change_last(value: &mut Value, word: &str) {
    let last = match value {
        Value::Object(fields) => fields.values_mut().next_back(),
        Value::Array(items) => items.last_mut(),
        _ => None,
    };
    match last {
        Some(inner) => change_last(inner, word),
        None => *value = value.as_bool().map_or_else(|| word.into(), |flag| (!flag).into()),
    }
}

/// Changes the second digit of a figure in `text`.
pub(super) fn with_other_digit(text: &str, figure: &NumberMention) -> Option<String> {
    let (offset, digit) =
        figure.text.char_indices().filter_map(|(offset, c)| Some((offset, c.to_digit(10)?))).take(2).last()?;
    let position = figure.span.start + offset;
    let other = if digit >= 3 { digit - 3 } else { digit + 1 };
    Some(format!("{}{other}{}", text.get(..position)?, text.get(position + 1..)?))
}
