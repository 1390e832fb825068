//! Puts a value that is in the wrong form into the right one. A value that fits is never touched.

use rebound_base::json::{Object, array_at, is_too_deep};
use rebound_base::text::{clip, decimal, normalize};
use rebound_llm::Arguments;
use serde_json::{Number, Value};

use super::{About, Concern, Edit, Hooks, Moment};
use crate::schema::constraints::has_type;
use crate::schema::keywords::{is_required, properties, types};
use crate::schema::validator::{Validator, inside};
use crate::schema::{check, inlined, without_unwanted_nulls};
use crate::tools::ToolError;
use crate::trace::Run;

const EXPLANATION: &str = "A number, list or other value sent as text, such as \"100\", is read as what it spells.";

/// The hooks of Coerce types.
pub struct CoerceTypes;

impl Hooks for CoerceTypes {
    fn about(&self) -> About {
        About {
            works_in_proxy: true,
            works_in_relay: true,
            ..About::new(Concern::BadCall, "Coerce types", EXPLANATION)
        }
    }

    fn coerce(&self, schema: &Value, arguments: &mut Arguments) -> Vec<Edit> {
        fields(&inlined(schema), arguments, "")
    }

    fn review(&self, _run: &Run, moment: &Moment<'_>) -> Option<String> {
        let Moment::Repaired(call) = moment else { return None };
        Some(format!("would have put the types of {} right", call.signature()))
    }
}

/// Gives the arguments as a tool would get them under this defence, with its changes, for use outside a run.
pub fn coerced(schema: &Value, arguments: &Arguments) -> Result<(Arguments, Vec<Edit>), ToolError> {
    let mut arguments = without_unwanted_nulls(schema, arguments);
    let edits = CoerceTypes.coerce(schema, &mut arguments);
    check(schema, &arguments).map(|()| (arguments, edits))
}

/// Coerces the fields of an object. `schema` is inlined, here and below.
fn fields(schema: &Value, fields: &mut Object, path: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (name, property) in properties(schema) {
        let Some(field) = fields.get_mut(name) else { continue };
        let path = inside(path, name);
        let is_blank = field.is_null() || field.as_str().is_some_and(|text| text.trim().is_empty());
        if is_blank && !is_required(schema, name) && !fits(property, field) {
            edits.push(repair(&path, field, "left out".into()));
            fields.remove(name);
        } else {
            edits.extend(value(property, field, &path));
        }
    }
    edits
}

fn value(schema: &Value, given: &mut Value, path: &str) -> Vec<Edit> {
    if fits(schema, given) {
        return Vec::new();
    }
    let mut edits = Vec::new();
    if let Some(meant) = given.as_str().and_then(|text| meant_by(schema, text)) {
        edits.push(repair(path, given, clip(&meant.to_string(), 80)));
        *given = meant;
    }
    let options =
        array_at(schema, "anyOf").iter().filter(|option| types(option).iter().any(|name| has_type(given, name)));
    let schema = if let [only] = options.collect::<Vec<_>>().as_slice() { only } else { schema };
    match (given, schema.get("items")) {
        (Value::Object(inner), _) => edits.extend(fields(schema, inner, path)),
        (Value::Array(items), Some(each)) => {
            for (position, item) in items.iter_mut().enumerate() {
                edits.extend(value(each, item, &format!("{path}[{position}]")));
            }
        }
        _ => {}
    }
    edits
}

/// Gives the one value of a wanted type that the text spells.
fn meant_by(schema: &Value, text: &str) -> Option<Value> {
    let in_branches = array_at(schema, "anyOf").iter().flat_map(|option| array_at(option, "enum"));
    let options = array_at(schema, "enum").iter().chain(in_branches);
    let is_spelled =
        |option: &&Value| normalize(text.trim()) == option.as_str().map_or_else(|| option.to_string(), normalize);
    if let [only] = options.filter(is_spelled).collect::<Vec<_>>().as_slice() {
        return Some((*only).clone());
    }
    let number = spelled_number(text).map(Value::Number);
    let boolean = text.trim().to_ascii_lowercase().parse().ok().map(Value::Bool);
    let structure =
        serde_json::from_str(text).ok().filter(|it: &Value| (it.is_array() || it.is_object()) && !is_too_deep(it, 20));
    let wanted = types(schema);
    number.or(boolean).or(structure).filter(|meant| wanted.iter().any(|name| has_type(meant, name)))
}

fn fits(schema: &Value, value: &Value) -> bool {
    Validator::new(schema).accepts(schema, value)
}

fn repair(path: &str, from: &Value, to: String) -> Edit {
    Edit { subject: path.into(), from: clip(&from.to_string(), 80), to }
}

/// Gives the number that a string spells, if it can only mean one: "1,200.50" does, "1,5" and "1.200,50" do not.
fn spelled_number(text: &str) -> Option<Number> {
    let text = text.trim();
    let (whole, rest) = text.split_at_checked(text.find(['.', 'e', 'E']).unwrap_or(text.len()))?;
    let mut groups = whole.trim_start_matches(['-', '+']).split(',');
    let first = groups.next()?;
    let grouped = (1..=3).contains(&first.len()) && !first.starts_with('0') && groups.all(|group| group.len() == 3);
    if rest.contains(',') || (whole.contains(',') && !grouped) {
        return None;
    }
    let text = text.replace(',', "");
    text.parse::<i128>().ok().and_then(Number::from_i128).or_else(|| Number::from_f64(decimal(&text)?))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn type_drift_is_repaired_in_an_optional_number() {
        let schema = json!({ "type": "object", "properties": { "size": { "anyOf": [{ "type": "number" }, { "type": "null" }] } } });
        let given: Arguments = json!({ "size": "100" }).as_object().unwrap().clone();
        assert_eq!(coerced(&schema, &given).unwrap().0["size"], 100);
    }
}
