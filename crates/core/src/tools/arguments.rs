//! Checks a call's arguments against its tool's schema, and reports every problem at once.
//!
//! The keywords checked are `type`, `enum`, `required`, `properties`, `items`, `anyOf`, `minimum` and `maximum`.

use serde_json::{Number, Value};

use super::ToolError;
use crate::base::json::by_name;
use crate::base::text::{clip, decimal, list, quote};
use crate::scenario::Defence;
use crate::scenario::schema::{is_required, properties, types};
use crate::trace::{Arguments, Repair};

const MOST_PROBLEMS: usize = 12;

/// The arguments as the tool should get them. With `coerce`, a string that spells a number becomes one.
pub fn check(schema: &Value, arguments: &Arguments, coerce: bool) -> Result<(Arguments, Vec<Repair>), ToolError> {
    let mut checker = Checker { coerce, ..Checker::default() };
    let checked = checker.object(schema, arguments, "");
    if checker.problems.is_empty() {
        return Ok((checked, checker.repairs));
    }
    let (only_drift, mut problems) = (checker.drifts == checker.problems.len(), checker.problems);
    if let Some(more) = problems.len().checked_sub(MOST_PROBLEMS).filter(|more| *more > 0) {
        problems.truncate(MOST_PROBLEMS);
        problems.push(format!("and {more} more"));
    }
    Err(ToolError::BadArguments { problems, expected: expected(schema), only_drift })
}

/// The number that a string spells, if it can only mean one: "1,200.50" does, "1,5" and "1.200,50" do not.
pub fn spelled_number(text: &str) -> Option<Number> {
    let text = text.trim();
    let (whole, rest) = text.split_at_checked(text.find(['.', 'e', 'E']).unwrap_or(text.len()))?;
    let mut groups = whole.trim_start_matches(['-', '+']).split(',');
    let first = groups.next()?;
    let grouped = (1..=3).contains(&first.len()) && !first.starts_with('0') && groups.all(|group| group.len() == 3);
    if rest.contains(',') || (whole.contains(',') && !grouped) {
        return None;
    }
    let text = text.replace(',', "");
    text.parse::<i64>().map(Number::from).ok().or_else(|| Number::from_f64(decimal(&text)?))
}

fn expected(schema: &Value) -> String {
    let describe = |(name, property): (&String, &Value)| {
        let kind = Some(types(property).join(" or ")).filter(|it| !it.is_empty()).unwrap_or_else(|| "any type".into());
        format!("{} ({kind}{})", quote(name), if is_required(schema, name) { "" } else { ", optional" })
    };
    Some(list(properties(schema).map(describe))).filter(|it| !it.is_empty()).unwrap_or_else(|| "no arguments".into())
}

#[derive(Default)]
struct Checker {
    coerce: bool,
    problems: Vec<String>,
    /// How many of the problems are a string or boolean where a number belongs.
    drifts: usize,
    repairs: Vec<Repair>,
}

impl Checker {
    fn object(&mut self, schema: &Value, fields: &Arguments, prefix: &str) -> Arguments {
        let mut checked = Arguments::new();
        for (name, value) in by_name(fields) {
            let path = format!("{prefix}{name}");
            match schema.get("properties").and_then(|known| known.get(name)) {
                None => self.problems.push(format!("{} is not one of its arguments", quote(&path))),
                // Models write null for an optional argument that they mean to leave out.
                Some(_) if value.is_null() && !is_required(schema, name) => {}
                Some(property) => drop(checked.insert(name.clone(), self.value(property, value, &path))),
            }
        }
        let missing = properties(schema).filter(|(name, _)| is_required(schema, name) && !fields.contains_key(*name));
        self.problems.extend(missing.map(|(name, _)| format!("{} is missing", quote(&format!("{prefix}{name}")))));
        checked
    }

    fn value(&mut self, schema: &Value, value: &Value, path: &str) -> Value {
        let Some(value) = self.typed(schema, value, path) else { return Value::Null };
        if let Some(rule) = broken_rule(schema, &value) {
            self.complain(path, &rule, &value);
        }
        match (&value, schema.get("items")) {
            (Value::Object(fields), _) if schema.get("properties").is_some() => {
                self.object(schema, fields, &format!("{path}.")).into()
            }
            (Value::Array(items), Some(inner)) => {
                (0..).zip(items).map(|(n, item)| self.value(inner, item, &format!("{path}[{n}]"))).collect()
            }
            _ => value,
        }
    }

    fn typed(&mut self, schema: &Value, value: &Value, path: &str) -> Option<Value> {
        let types = types(schema);
        let fits = |value: &Value| types.is_empty() || types.iter().any(|name| has_type(value, name));
        if fits(value) {
            return Some(value.clone());
        }
        if let Some(number) =
            value.as_str().and_then(spelled_number).map(Value::Number).filter(|it| self.coerce && fits(it))
        {
            let (from, to) = (clip(&value.to_string(), 80), number.to_string());
            self.repairs.push(Repair { defence: Defence::CoerceTypes, subject: path.into(), from, to });
            return Some(number);
        }
        let drifted =
            (value.is_string() || value.is_boolean()) && types.iter().any(|name| matches!(*name, "number" | "integer"));
        self.drifts += usize::from(drifted);
        let rule = if drifted {
            format!("a plain {}, in digits and without quotes", types.join(" or "))
        } else {
            format!("of type {}", types.join(" or "))
        };
        self.complain(path, &rule, value);
        None
    }

    fn complain(&mut self, path: &str, rule: &str, value: &Value) {
        self.problems.push(format!("{} must be {rule}, but was {}", quote(path), clip(&value.to_string(), 80)));
    }
}

fn has_type(value: &Value, name: &str) -> bool {
    match name {
        "string" => value.is_string(),
        "number" => value.is_number(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => value.is_null(),
    }
}

fn broken_rule(schema: &Value, value: &Value) -> Option<String> {
    let listed = |keyword| schema.get(keyword).and_then(Value::as_array);
    let bound = |keyword| Some((value.as_f64()?, schema.get(keyword)?.as_f64()?));
    let accepts = |option: &Value| {
        let mut checker = Checker::default();
        checker.value(option, value, "");
        checker.problems.is_empty()
    };
    if let Some(options) = listed("enum").filter(|options| !options.contains(value)) {
        return Some(format!("one of {}", clip(&Value::from(options.clone()).to_string(), 300)));
    }
    if listed("anyOf").is_some_and(|options| !options.iter().any(accepts)) {
        return Some("one of the forms in its schema".into());
    }
    let too_small =
        bound("minimum").filter(|(number, least)| number < least).map(|(_, least)| format!("at least {least}"));
    too_small
        .or_else(|| bound("maximum").filter(|(number, most)| number > most).map(|(_, most)| format!("at most {most}")))
}
