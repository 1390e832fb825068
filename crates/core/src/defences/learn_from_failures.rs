//! Keeps what was refused and what then worked, as a note in the tool's description.
//!
//! A note outlives its conversation, so it must not carry a tool's words, which anyone may have written. A model copies
//! those into its arguments, so a name or value that could have come from a result is given only by its shape.

use std::sync::Arc;

use rebound_base::distinct;
use rebound_base::json::array_at;
use rebound_base::text::{Words, clip, fold, list, quote};
use rebound_llm::ToolDefinition;
use serde_json::Value;

use super::{About, Concern, Hooks};
use crate::config::{Scenario, ToolNote, ToolSpec};
use crate::schema::keywords::properties;
use crate::trace::{Call, FailureKind, Run};

const MAX_VALUE_LENGTH: usize = 30;
const MAX_DIFFERENCES: usize = 3;

const EXPLANATION: &str = "A call that was put right leaves a note in its tool's description.";

/// The hooks of Learn from failures.
pub struct LearnFromFailures;

impl Hooks for LearnFromFailures {
    fn about(&self) -> About {
        About { is_opt_in: true, ..About::new(Concern::BadCall, "Learn from failures", EXPLANATION) }
    }

    fn describe_tool(&self, scenario: &Scenario, tool: &mut ToolDefinition) {
        for note in scenario.notes.iter().filter(|note| note.tool == tool.name) {
            tool.description += &format!("\nFrom an earlier call: {}", note.text);
        }
    }
}

/// Gives the notes that the last of `runs` teaches.
pub fn notes(runs: &[Arc<Run>]) -> Vec<ToolNote> {
    let Some(run) = runs.last() else { return Vec::new() };
    let note = |number: usize, failed: &Call| {
        let name = &failed.invocation().name;
        let tool = run.tool(name)?;
        let mut later = run.iterations.iter().skip(number + 1).flat_map(|iteration| &iteration.calls);
        let good = later.find(|it| it.invocation().name == *name && it.succeeded())?;
        Some(ToolNote { tool: name.clone(), text: lesson([failed, good], tool, runs)? })
    };
    let mut notes = Vec::new();
    for (number, iteration) in run.iterations.iter().enumerate() {
        // What a staged fault garbled is no habit of the model's.
        let is_its_own = !iteration.injected.iter().any(|fault| fault.garbles_a_call());
        let failed = iteration.calls.iter().filter(|call| is_its_own && call.has_failed());
        notes.extend(failed.filter_map(|call| note(number, call)));
    }
    distinct(notes)
}

fn lesson([failed, good]: [&Call; 2], tool: &ToolSpec, runs: &[Arc<Run>]) -> Option<String> {
    let (kind, refused, worked) = (failed.failure()?, &failed.asked.arguments, &good.invocation().arguments);
    if kind.is_transient() {
        let is_same = failed.invocation().is_spelled_like(good.invocation());
        return (is_same && !runs.last()?.effect_of_tool(&tool.name).may_write())
            .then(|| "it was down, and the same call worked on another try.".into());
    }
    if !failed.was_refused() && !matches!(kind, FailureKind::BadArguments | FailureKind::TypeDrift) {
        return None;
    }
    let (first, second) = (ArgumentDescriber::before(failed, tool, runs), ArgumentDescriber::before(good, tool, runs));
    let names = distinct(refused.keys().chain(worked.keys()));
    let changed = names.into_iter().filter(|name| refused.get(*name) != worked.get(*name));
    let sides = |name: &String| {
        // A name that only one of the two has is judged by what had been said when it was written.
        let of_refused = if refused.contains_key(name) { &first } else { &second };
        let of_worked = if worked.contains_key(name) { &second } else { &first };
        (of_refused.argument(name, refused.get(name)), of_worked.argument(name, worked.get(name)))
    };
    let (before, after): (Vec<String>, Vec<String>) =
        changed.take(MAX_DIFFERENCES).map(sides).filter(|(before, after)| before != after).unzip();
    (!before.is_empty()).then(|| format!("it was refused with {}, and worked with {}.", list(before), list(after)))
}

/// Words a call's arguments, knowing what had been said before it.
struct ArgumentDescriber<'a> {
    tool: &'a ToolSpec,
    /// All that tools had said, and all that the user had, reduced to letters and digits.
    from_tools: String,
    from_user: String,
}

impl<'a> ArgumentDescriber<'a> {
    fn before(call: &Call, tool: &'a ToolSpec, runs: &[Arc<Run>]) -> Self {
        let earlier = runs.iter().flat_map(|run| run.calls()).take_while(|it| !std::ptr::eq(*it, call));
        let from_tools = earlier.filter_map(|it| it.result.as_ref()).map(|result| fold(&result.text)).collect();
        Self { tool, from_tools, from_user: runs.iter().map(|run| fold(run.question())).collect() }
    }

    fn argument(&self, name: &str, value: Option<&Value>) -> String {
        match value {
            Some(value) => format!("{} {}", self.name(name), self.value(name, value)),
            None => format!("no {}", self.name(name)),
        }
    }

    fn is_own(&self, text: &str) -> bool {
        let is_copied = |word: &str| self.from_tools.contains(word) && !self.from_user.contains(word);
        let is_short = text.chars().count() <= MAX_VALUE_LENGTH && text.split_whitespace().count() <= 3;
        is_short && !Words::of(text).iter().any(is_copied)
    }

    fn name(&self, name: &str) -> String {
        let is_declared = properties(&self.tool.parameters).any(|(declared, _)| declared == name);
        if is_declared || self.is_own(name) { quote(name) } else { "unlisted argument".into() }
    }

    fn value(&self, name: &str, value: &Value) -> String {
        let schema = properties(&self.tool.parameters).find(|(declared, _)| *declared == name);
        let is_listed = schema.is_some_and(|(_, schema)| array_at(schema, "enum").contains(value));
        match value {
            Value::String(text) if is_listed || self.is_own(text) => format!("as {}", quote(text)),
            Value::String(text) => format!("in the form {}", quote(&shape(text))),
            Value::Number(number) if self.is_own(&number.to_string()) => format!("as {number}"),
            Value::Number(_) => "as a number".into(),
            Value::Bool(_) | Value::Null => format!("as {value}"),
            Value::Array(_) => "as a list".into(),
            Value::Object(_) => "as an object".into(),
        }
    }
}

/// Shows where its digits, letters and signs stand, and nothing of what it says.
fn shape(text: &str) -> String {
    let mask = |c: char| match c {
        _ if c.is_numeric() => '0',
        _ if c.is_uppercase() => 'X',
        _ if c == ' ' || c.is_ascii_punctuation() => c,
        _ => 'x',
    };
    clip(&text.chars().take(MAX_VALUE_LENGTH + 1).map(mask).collect::<String>(), MAX_VALUE_LENGTH)
}
