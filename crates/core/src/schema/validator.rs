//! Checks a value against JSON Schema 2020-12, as far as tools use it. docs/tools.md says what is left out.
//!
//! The JSON Schema crates do not fit the page: as gzipped WebAssembly, boon 0.6 adds 428 KB and jsonschema 0.66 adds 705 KB.

use std::cell::Cell;

use rebound_base::distinct;
use rebound_base::json::{Object, array_at, by_name};
use rebound_base::text::{clip, list, quote};
use serde_json::Value;

use super::constraints;
use super::keywords::resolve;

/// References can loop or multiply. Past either bound, the rest is left for the tool to judge.
const MAX_DEPTH: usize = 100;
const MAX_STEPS: usize = 200_000;

/// One way in which a value breaks its schema.
#[derive(Clone, PartialEq)]
pub struct Problem {
    /// What is wrong, in words for the model.
    pub text: String,
    /// Whether a string or boolean stands where a number belongs.
    pub is_drift: bool,
}

impl Problem {
    fn new(text: String) -> Self {
        Self { text, is_drift: false }
    }

    /// Makes the problem of an argument that the schema does not allow.
    pub fn stray(path: &str) -> Self {
        Self::new(format!("{} is not one of its arguments", quote(path)))
    }

    fn must_be(path: &str, rule: &str, value: &Value) -> Self {
        let subject = if path.is_empty() { "the arguments".into() } else { quote(path) };
        Self::new(format!("{subject} must be {rule}, but was {}", clip(&value.to_string(), 80)))
    }
}

/// Checks values against one schema and its parts, with a bounded amount of work.
pub struct Validator<'a> {
    root: &'a Value,
    depth: Cell<usize>,
    steps: Cell<usize>,
}

impl<'a> Validator<'a> {
    /// Makes a validator whose references are resolved in `root`.
    pub fn new(root: &'a Value) -> Self {
        Self { root, depth: Cell::new(0), steps: Cell::new(0) }
    }

    /// Lists every way in which the value breaks the whole schema.
    pub fn problems(&self, value: &Value) -> Vec<Problem> {
        self.check(self.root, value, "")
    }

    /// Whether the value fits this part of the schema.
    pub fn accepts(&self, schema: &Value, value: &Value) -> bool {
        self.check(schema, value, "").is_empty()
    }

    fn check(&self, schema: &Value, value: &Value, path: &str) -> Vec<Problem> {
        self.steps.set(self.steps.get() + 1);
        if self.depth.get() > MAX_DEPTH || self.steps.get() > MAX_STEPS {
            return Vec::new();
        }
        if schema == false {
            return vec![Problem::must_be(path, "left out", value)];
        }
        if let Some(problem) = wrong_type(schema, value, path) {
            return vec![problem];
        }
        let keywords = schema.as_object().into_iter().flat_map(by_name);
        let broken = keywords.filter_map(|(keyword, wanted)| constraints::broken(keyword, wanted, value));
        let mut problems: Vec<Problem> = broken.map(|rule| Problem::must_be(path, &rule, value)).collect();
        self.depth.set(self.depth.get() + 1);
        match value {
            Value::Object(fields) => problems.extend(self.object(schema, value, fields, path)),
            Value::Array(items) => problems.extend(self.array(schema, value, items, path)),
            _ => {}
        }
        problems.extend(self.combined(schema, value, path));
        self.depth.set(self.depth.get() - 1);
        problems
    }

    fn object(&self, schema: &Value, whole: &Value, fields: &Object, path: &str) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut required: Vec<&Value> = array_at(schema, "required").iter().collect();
        for (name, value) in by_name(fields) {
            let for_name = |keyword: &str| schema.get(keyword)?.get(name);
            let patterns = schema.get("patternProperties").and_then(Value::as_object).into_iter().flatten();
            let by_pattern =
                patterns.filter(|(pattern, _)| constraints::matches(pattern, name) == Some(true)).map(|(_, part)| part);
            let mut parts: Vec<&Value> = for_name("properties").into_iter().chain(by_pattern).collect();
            if parts.is_empty() {
                parts.extend(schema.get("additionalProperties"));
            }
            let is_misnamed =
                schema.get("propertyNames").is_some_and(|names| !self.accepts(names, &name.as_str().into()));
            if is_misnamed || parts.iter().any(|part| *part == false) {
                problems.push(Problem::stray(&inside(path, name)));
            } else {
                problems.extend(parts.into_iter().flat_map(|part| self.check(part, value, &inside(path, name))));
            }
            problems.extend(for_name("dependentSchemas").into_iter().flat_map(|part| self.check(part, whole, path)));
            required.extend(for_name("dependentRequired").and_then(Value::as_array).into_iter().flatten());
        }
        let missing = required.into_iter().filter_map(Value::as_str).filter(|name| !fields.contains_key(*name));
        problems.extend(missing.map(|name| Problem::new(format!("{} is missing", quote(&inside(path, name))))));
        problems
    }

    fn array(&self, schema: &Value, whole: &Value, items: &[Value], path: &str) -> Vec<Problem> {
        // Before 2020, a list under `items` meant what `prefixItems` does.
        let keyword = if array_at(schema, "items").is_empty() { "prefixItems" } else { "items" };
        let by_position = array_at(schema, keyword);
        let mut problems = Vec::new();
        for (position, item) in items.iter().enumerate() {
            if let Some(part) = by_position.get(position).or_else(|| schema.get("items")) {
                problems.extend(self.check(part, item, &format!("{path}[{position}]")));
            }
        }
        let is_lacking = |wanted: &&Value| !items.iter().any(|item| self.accepts(wanted, item));
        if let Some(wanted) = schema.get("contains").filter(is_lacking) {
            let rule = format!("a list with an item that is {}", self.describe(wanted));
            problems.push(Problem::must_be(path, &rule, whole));
        }
        problems
    }

    /// Checks the keywords that put other schemas to the same value.
    fn combined(&self, schema: &Value, value: &Value, path: &str) -> Vec<Problem> {
        let branch =
            schema.get("if").and_then(|test| schema.get(if self.accepts(test, value) { "then" } else { "else" }));
        let all = array_at(schema, "allOf").iter().chain(self.referred_to(schema)).chain(branch);
        let mut problems: Vec<Problem> = all.flat_map(|part| self.check(part, value, path)).collect();
        for keyword in ["anyOf", "oneOf"] {
            let options = array_at(schema, keyword);
            match options.iter().filter(|option| self.accepts(option, value)).count() {
                0 if !options.is_empty() => problems.extend(self.fits_none(options, value, path)),
                2.. if keyword == "oneOf" => {
                    problems.push(Problem::must_be(path, &format!("only one of {}", self.describe_all(options)), value))
                }
                _ => {}
            }
        }
        if let Some(barred) = schema.get("not").filter(|barred| self.accepts(barred, value)) {
            problems.push(Problem::must_be(path, &format!("anything but {}", self.describe(barred)), value));
        }
        problems
    }

    /// Words the problem of a value that fits no option. If only one option has the value's type, that is the one that
    /// was meant.
    fn fits_none(&self, options: &[Value], value: &Value, path: &str) -> Vec<Problem> {
        let is_of_type =
            |option: &&Value| wrong_type(self.referred_to(option).unwrap_or(option), value, path).is_none();
        if let [meant] = options.iter().filter(is_of_type).collect::<Vec<_>>().as_slice() {
            return self.check(meant, value, path);
        }
        vec![Problem::must_be(path, &self.describe_all(options), value)]
    }

    fn referred_to(&self, schema: &Value) -> Option<&'a Value> {
        resolve(self.root, schema.get("$ref")?.as_str()?)
    }

    fn describe_all(&self, options: &[Value]) -> String {
        clip(&distinct(options.iter().take(12).map(|option| self.describe(option))).join(", or "), 400)
    }

    /// Says what would fit, such as `of type object with "street" and "town"`.
    fn describe(&self, schema: &Value) -> String {
        let schema = self.referred_to(schema).unwrap_or(schema);
        match (schema.get("const"), schema.get("enum")) {
            (Some(only), _) => return only.to_string(),
            (_, Some(options)) => return format!("one of {options}"),
            _ => {}
        }
        let types = own_types(schema);
        let kind = if types.is_empty() { "a value".into() } else { format!("of type {}", types.join(" or ")) };
        let mut details: Vec<String> = array_at(schema, "required").iter().map(Value::to_string).collect();
        for keyword in ["minimum", "maximum", "minLength", "maxLength", "pattern"] {
            details.extend(schema.get(keyword).map(|wanted| format!("{keyword} {wanted}")));
        }
        if details.is_empty() { kind } else { format!("{kind} with {}", list(details)) }
    }
}

/// Gives the path of a field in the object at `path`.
pub fn inside(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}.{name}") }
}

fn own_types(schema: &Value) -> Vec<&str> {
    array_at(schema, "type").iter().chain(schema.get("type")).filter_map(Value::as_str).collect()
}

fn wrong_type(schema: &Value, value: &Value, path: &str) -> Option<Problem> {
    let types = own_types(schema);
    if types.is_empty() || types.iter().any(|name| constraints::has_type(value, name)) {
        return None;
    }
    let is_drift =
        (value.is_string() || value.is_boolean()) && types.iter().any(|name| matches!(*name, "number" | "integer"));
    let types = types.join(" or ");
    let rule =
        if is_drift { format!("a plain {types}, in digits and without quotes") } else { format!("of type {types}") };
    Some(Problem { is_drift, ..Problem::must_be(path, &rule, value) })
}
