//! Rewrites a schema as a model should see it. Ollama drops `$ref`, `const`, `oneOf` and `allOf`, and refuses `true`
//! for a schema.

use rebound_base::json::Object;
use serde_json::{Value, json};

use super::keywords::resolve;

/// The most references that are followed, since they can multiply a small schema without bound.
const MAX_REFERENCES: usize = 200;
/// The deepest that they are followed, since they can nest a schema deeper than a saved trace can be read.
const MAX_REFERENCE_DEPTH: usize = 16;

/// Gives the schema with its references written out, and with only keywords that Ollama keeps in place of the others.
pub fn inlined(schema: &Value) -> Value {
    Inliner { root: schema, following: vec!["#"], references: 0, depth: 0 }.part(schema).into()
}

struct Inliner<'a> {
    root: &'a Value,
    /// The references that lead to this part. One of them again is recursion, and is left open.
    following: Vec<&'a str>,
    references: usize,
    depth: usize,
}

impl<'a> Inliner<'a> {
    fn part(&mut self, schema: &'a Value) -> Object {
        let mut flat = Object::new();
        self.depth += 1;
        let mut merged = Vec::new();
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            match (keyword.as_str(), value) {
                ("$defs" | "definitions", _) => {}
                ("$ref", Value::String(reference)) => merged.push(self.follow(reference)),
                ("allOf", Value::Array(parts)) => merged.extend(parts.iter().map(|part| self.part(part))),
                ("const", _) => {
                    flat.insert("enum".into(), json!([value]));
                }
                ("anyOf" | "oneOf", Value::Array(options)) => {
                    flat.insert("anyOf".into(), options.iter().map(|option| self.part(option)).collect());
                }
                ("properties", Value::Object(fields)) => {
                    let fields: Object =
                        fields.iter().map(|(name, part)| (name.clone(), self.part(part).into())).collect();
                    flat.insert(keyword.clone(), fields.into());
                }
                ("items" | "additionalProperties", Value::Object(_)) => {
                    flat.insert(keyword.clone(), self.part(value).into());
                }
                _ => {
                    flat.insert(keyword.clone(), value.clone());
                }
            }
        }
        self.depth -= 1;
        merged.into_iter().for_each(|other| merge(&mut flat, other));
        flat
    }

    fn follow(&mut self, reference: &'a str) -> Object {
        let Some(target) = resolve(self.root, reference) else { return Object::new() };
        self.references += 1;
        if self.following.contains(&reference) || self.depth > MAX_REFERENCE_DEPTH || self.references > MAX_REFERENCES {
            return target.get("type").map(|kind| ("type".to_owned(), kind.clone())).into_iter().collect();
        }
        self.following.push(reference);
        let flat = self.part(target);
        self.following.pop();
        flat
    }
}

/// Merges one schema into another. Properties and required names add up. Of any other keyword, the nearer one stays.
fn merge(flat: &mut Object, other: Object) {
    for (keyword, value) in other {
        match (flat.get_mut(&keyword), value) {
            (None, value) => {
                flat.insert(keyword, value);
            }
            (Some(Value::Object(own)), Value::Object(more)) if keyword == "properties" => own.extend(more),
            (Some(Value::Array(own)), Value::Array(more)) if keyword == "required" => own.extend(more),
            (Some(_), _) => {}
        }
    }
}
