//! Defines a call as a tool's name and its arguments, and the ways of comparing and describing one.

use rebound_base::json::{Object, by_name, canonical, is_equal, is_too_deep};
use rebound_base::text::{clip, fold, normalize};
use rebound_base::values::{is_id, is_name_of_id};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The arguments of a call, by name.
pub type Arguments = Object;

const UNREADABLE: &str = "(not JSON)";
const MAX_DEPTH: usize = 35;

/// What a call asks for, without the id that ties it to its result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    /// The name of the tool.
    pub name: String,
    /// The arguments for it.
    pub arguments: Arguments,
}

impl Invocation {
    /// Makes a call. Arguments that are no JSON object count as none.
    pub fn new(name: &str, arguments: Value) -> Self {
        Self { name: name.into(), arguments: arguments.as_object().cloned().unwrap_or_default() }
    }

    /// Makes a call from arguments that were sent as text. If that is no JSON object, it is kept for the error to
    /// quote.
    pub fn parse(name: &str, written: &str) -> Self {
        let arguments = match serde_json::from_str::<Value>(written) {
            _ if written.trim().is_empty() => Arguments::new(),
            Ok(Value::Null) => Arguments::new(),
            Ok(Value::Object(fields)) if !fields.values().any(|value| is_too_deep(value, MAX_DEPTH)) => fields,
            _ => [(UNREADABLE.to_owned(), written.into())].into_iter().collect(),
        };
        Self { name: name.into(), arguments }
    }

    /// Gives the arguments as they were written, if they could not be read.
    pub fn unreadable(&self) -> Option<&str> {
        self.text(UNREADABLE)
    }

    /// Gives the argument with this name, if it is text.
    pub fn text(&self, argument: &str) -> Option<&str> {
        self.arguments.get(argument)?.as_str()
    }

    /// Lists the arguments that are text, sorted by name.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        by_name(&self.arguments).into_iter().filter_map(|(_, value)| value.as_str())
    }

    /// Whether both are the very same call, whatever their idempotency keys. Ids that differ only in case are two ids.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.agrees_with(other, is_equal)
    }

    /// Whether both ask for the same thing, allowing for case, accents and a number in quotes. That suits a lookup or a
    /// test's expectation, and never decides about a write.
    pub fn is_spelled_like(&self, other: &Self) -> bool {
        let spelling = |value: &Value| match value {
            Value::String(text) => normalize(text.trim()),
            Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
            other => canonical(other),
        };
        self.agrees_with(other, |one, other| spelling(one) == spelling(other))
    }

    fn agrees_with(&self, other: &Self, are_alike: impl Fn(&Value, &Value) -> bool) -> bool {
        let is_in_other =
            |(name, value): (&String, &Value)| other.arguments.get(name).is_some_and(|it| are_alike(value, it));
        self.name == other.name
            && self.real_arguments().count() == other.real_arguments().count()
            && self.real_arguments().all(is_in_other)
    }

    /// Lists its arguments, apart from the idempotency key.
    fn real_arguments(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.arguments.iter().filter(|(name, _)| !is_idempotency_key(name))
    }

    /// Gives its ids, and then its other values, each as text and in the order written. The idempotency key is neither.
    pub fn ids_and_contents(&self) -> [Vec<String>; 2] {
        let (ids, contents): (Vec<_>, Vec<_>) =
            self.real_arguments().partition(|(name, value)| is_name_of_id(name) || value.as_str().is_some_and(is_id));
        [ids, contents].map(|values| values.into_iter().map(|(_, value)| unquoted(value)).collect())
    }

    /// Gives the value of its idempotency key, if it has one.
    pub fn idempotency_key(&self) -> Option<&Value> {
        self.arguments.iter().find(|(name, _)| is_idempotency_key(name)).map(|(_, key)| key)
    }

    /// Gives a copy that lacks the idempotency key.
    pub fn without_idempotency_key(&self) -> Self {
        let mut call = self.clone();
        call.arguments.retain(|name, _| !is_idempotency_key(name));
        call
    }

    /// Writes it in short for people, as its name with its values in brackets.
    pub fn signature(&self) -> String {
        format!("{}({})", clip(&self.name, 64), clip(&self.values().join(", "), 80))
    }

    /// Says what the call is about: `template` with its arguments filled in, or else their values.
    pub fn subject(&self, template: Option<&str>) -> String {
        if self.arguments.is_empty() {
            return self.name.clone();
        }
        clip(&template.and_then(|it| self.fill(it)).unwrap_or_else(|| self.values().join(", ")), 80)
    }

    /// Fills a template in, or gives `None` if it names an argument that this call lacks.
    fn fill(&self, template: &str) -> Option<String> {
        let mut parts = template.split('{');
        let mut filled = parts.next()?.to_owned();
        for part in parts {
            let (argument, text) = part.split_once('}')?;
            filled += &unquoted(self.arguments.get(argument)?);
            filled += text;
        }
        Some(filled)
    }

    fn values(&self) -> Vec<String> {
        by_name(&self.arguments).into_iter().map(|(_, value)| unquoted(value)).collect()
    }
}

fn unquoted(value: &Value) -> String {
    value.as_str().map_or_else(|| canonical(value), str::to_owned)
}

/// Whether a parameter with this name is an idempotency key.
pub fn is_idempotency_key(parameter: &str) -> bool {
    fold(parameter) == "idempotencykey"
}
