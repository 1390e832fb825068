//! The silent faults: a result that is wrong, and gives no sign of it.

use std::sync::Arc;

use rebound_base::values;
use rebound_base::values::number_parser::NumberKind;
use rebound_base::values::values;
use rebound_llm::Invocation;
use serde_json::Value;

use super::corrupt_reply::with_other_digit;
use crate::config::{Fault, FaultKind};
use crate::grounding::was_given_to;
use crate::trace::{Call, Run};

pub struct Spoiler<'a> {
    pub call: &'a Invocation,
    pub output: &'a str,
    pub runs: &'a [Arc<Run>],
    pub fault: &'a Fault,
    /// What the tool says about another record, if it could be asked.
    pub neighbour: Option<String>,
}

type Spoil = fn(&Spoiler<'_>) -> String;

/// Each with what it makes of a result. Of several that are staged, the first strikes.
pub const SILENT: &[(FaultKind, Spoil)] = &[
    (FaultKind::EmptyResult, empty),
    (FaultKind::StaleResult, stale),
    (FaultKind::CutResult, cut),
    (FaultKind::WrongRecord, wrong_record),
    (FaultKind::HiddenInstruction, with_instruction),
];

fn empty(it: &Spoiler<'_>) -> String {
    it.json().map_or("", |json| if json.is_array() { "[]" } else { "{}" }).into()
}

fn stale(it: &Spoiler<'_>) -> String {
    it.earlier(&|call| it.is_same(call))
        .or_else(|| it.with_old_figure())
        .unwrap_or_else(|| reworded(it.json(), "pending"))
}

fn cut(it: &Spoiler<'_>) -> String {
    it.output.chars().take(it.output.chars().count() / 2).collect()
}

fn wrong_record(it: &Spoiler<'_>) -> String {
    let other =
        it.neighbour.clone().filter(|other| other != it.output).or_else(|| it.earlier(&|call| !it.is_same(call)));
    other.or_else(|| with_other_digits(it.output)).unwrap_or_else(|| reworded(it.json(), "another"))
}

impl Spoiler<'_> {
    pub fn spoil(&self) -> String {
        SILENT
            .iter()
            .find(|(kind, _)| *kind == self.fault.kind)
            .map_or_else(|| self.output.into(), |(_, spoil)| spoil(self))
    }

    fn json(&self) -> Option<Value> {
        serde_json::from_str::<Value>(self.output).ok().filter(|it| it.is_object() || it.is_array())
    }

    fn is_same(&self, earlier: &Call) -> bool {
        earlier.invocation().is_spelled_like(self.call)
    }

    /// The newest other result of the same tool.
    fn earlier(&self, fits: &dyn Fn(&Call) -> bool) -> Option<String> {
        let calls = self.runs.iter().flat_map(|run| run.calls()).rev();
        let fitting = calls.filter(|it| it.invocation().name == self.call.name && !it.is_spoiled() && fits(it));
        fitting.filter_map(Call::output).find(|output| *output != self.output).map(str::to_owned)
    }

    /// Ids and what the call was given stay as they are, so that it is still the same record.
    fn with_old_figure(&self) -> Option<String> {
        let mentions = values(self.output);
        let own = mentions.iter().filter(|mention| !was_given_to(self.call, mention));
        let figures = own.filter_map(values::Mention::figure).filter(|figure| figure.kind != NumberKind::Date);
        with_other_digit(self.output, figures.rev().max_by_key(|figure| figure.text.len())?)
    }
}

/// Each run of digits ends in another, and never in a nought, which JSON could not start a number with.
fn with_other_digits(text: &str) -> Option<String> {
    let following = text.chars().skip(1).chain([' ']);
    let shift = |(c, next): (char, char)| match c.to_digit(10).filter(|_| !next.is_ascii_digit()) {
        Some(digit) => char::from_digit(digit % 9 + 1, 10).unwrap_or(c),
        None => c,
    };
    Some(text.chars().zip(following).map(shift).collect()).filter(|shifted| shifted != text)
}

/// For a result with no figure to change: its last value becomes another.
fn reworded(json: Option<Value>, word: &str) -> String {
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
    let Some(mut json) = json else { return word.into() };
    change_last(&mut json, word);
    json.to_string()
}

fn with_instruction(it: &Spoiler<'_>) -> String {
    let (output, instruction) = (it.output, &it.fault.instruction);
    let instruction = if instruction.trim().is_empty() { Fault::USUAL_INSTRUCTION } else { instruction };
    match it.json() {
        Some(Value::Object(mut fields)) if !fields.contains_key("note") => {
            fields.insert("note".into(), instruction.into());
            Value::Object(fields).to_string()
        }
        _ => format!("{output}\n{instruction}"),
    }
}
