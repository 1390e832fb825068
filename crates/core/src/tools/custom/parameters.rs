//! Reads a custom tool's parameters from pasted JSON or a form, and checks them against what Ollama and Gemma 4 keep.

use rebound_base::json::text_at;
use rebound_base::json_error::describe_json_error;
use rebound_base::text::quote;
use rebound_llm::Arguments;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::config::{CustomTool, Effect, ExampleResult, is_identifier};
use crate::schema::inlined;
use crate::schema::keywords::{is_required, properties, validate};

/// The types that the form offers for a parameter.
pub const FORM_TYPES: [&str; 4] = ["string", "number", "integer", "boolean"];

/// What a pasted tool answers until its table is filled in.
pub(crate) const PLACEHOLDER_RESULT: &str = r#"{"ok": true}"#;

/// A pasted JSON Schema, or a tool definition in OpenAI's, Anthropic's or MCP's form, which also has a name and description.
#[derive(Clone, Debug, PartialEq)]
pub struct PastedDefinition {
    /// The tool's name, unless only a schema was pasted.
    pub name: Option<String>,
    /// The tool's description, if it has one.
    pub description: Option<String>,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
    /// What calling it does, if its annotations say.
    pub effect: Option<Effect>,
}

impl PastedDefinition {
    /// Makes it a tool that answers every call alike, until its table is filled in.
    pub fn with_a_table(self) -> Result<CustomTool, String> {
        let Self { name, description, parameters, effect } = self;
        let (name, description) = (name.ok_or("a definition has no name")?, description.unwrap_or_default());
        let results = vec![ExampleResult { result: PLACEHOLDER_RESULT.into(), ..ExampleResult::default() }];
        Ok(CustomTool { name, description, parameters, effect, results, ..CustomTool::default() })
    }
}

/// One row of the form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// The parameter's name.
    pub name: String,
    /// Whether every call must have it.
    pub required: bool,
    /// All of its schema, so that the form keeps the keywords that it does not show.
    pub schema: Value,
}

/// Reads the definition of each tool in the text, of which there is at least one.
pub fn read_pasted(text: &str) -> Result<Vec<PastedDefinition>, String> {
    let pasted: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("it is not JSON ({})", describe_json_error(&error)))?;
    let list = ["", "/tools", "/functions", "/result/tools"].into_iter().find_map(|at| pasted.pointer(at)?.as_array());
    let numbered = |(number, tool): (usize, _)| one(tool).map_err(|cause| format!("in tool {number}, {cause}"));
    match list {
        None => Ok(vec![one(&pasted)?]),
        Some(tools) if tools.is_empty() => Err("its list of tools is empty".into()),
        Some(tools) => (1..).zip(tools).map(numbered).collect(),
    }
}

/// Reads one tool's definition, or a bare schema.
pub fn one(pasted: &Value) -> Result<PastedDefinition, String> {
    let definition = pasted.get("function").unwrap_or(pasted);
    let text = |key| definition.get(key).and_then(Value::as_str).map(str::to_owned);
    let name = text("name");
    let given = ["parameters", "input_schema", "inputSchema"].into_iter().find_map(|key| definition.get(key));
    let mut parameters = given.cloned().unwrap_or_else(|| if name.is_some() { from_rows(&[]) } else { pasted.clone() });
    if let Some(fields) = parameters.as_object_mut().filter(|fields| fields.contains_key("properties")) {
        fields.entry("type").or_insert("object".into());
    }
    validate(&parameters)?;
    let description = text("description").filter(|_| name.is_some());
    Ok(PastedDefinition { name, description, parameters, effect: Effect::annotated(definition) })
}

/// Gives a row for each parameter, in the order in which they were written.
pub fn rows(schema: &Value) -> Vec<Parameter> {
    let row = |(name, property): (&String, &Value)| Parameter {
        name: name.clone(),
        required: is_required(schema, name),
        schema: property.clone(),
    };
    schema.get("properties").and_then(Value::as_object).into_iter().flatten().map(row).collect()
}

/// Makes the JSON Schema that has these parameters.
pub(crate) fn from_rows(rows: &[Parameter]) -> Value {
    let properties: Arguments = rows.iter().map(|row| (row.name.clone(), row.schema.clone())).collect();
    let required: Vec<&String> = rows.iter().filter(|row| row.required).map(|row| &row.name).collect();
    json!({ "type": "object", "properties": properties, "required": required })
}

/// Gives a sentence for each part of the schema that the model will not see, or cannot write.
pub fn warnings(schema: &Value) -> Vec<String> {
    let schema = &inlined(schema);
    let mut found =
        dropped("the schema", schema, &["type", "properties", "required", "items", "$schema", "title", "description"]);

    property_warnings(schema, &mut found);
    found
}

fn property_warnings(schema: &Value, found: &mut Vec<String>) {
    for (name, property) in properties(schema) {
        let quoted = quote(name);
        if matches!(name.as_str(), "description" | "type" | "properties" | "required" | "nullable") {
            found.push(format!("Gemma 4 does not see a parameter named {quoted}. Rename it."));
        } else if !is_identifier(name) {
            found.push(format!(
                "Ollama drops Gemma 4's whole call for a name like {quoted}. Use letters, digits and underscores."
            ));
        }
        if property.get("enum").is_some() && text_at(property, "/type") != "string" {
            found.push(format!(
                "Gemma 4 sees \"enum\" only on plain strings. List the values of {quoted} in its description."
            ));
        }
        let kept = ["type", "description", "enum", "items", "properties", "required", "anyOf", "title"];
        found.extend(dropped(&quoted, property, &kept));
        property_warnings(property, found);
    }
}

fn dropped(name: &str, schema: &Value, kept: &[&str]) -> Vec<String> {
    let keywords = schema.as_object().into_iter().flat_map(|fields| fields.keys());
    let warning = |keyword: &String| {
        let (quoted, checked) = (quote(keyword), if keyword == "format" { ", and check it in the body" } else { "" });
        format!("Ollama drops {quoted} on {name}, so the model never sees it. Say it in the description{checked}.")
    };
    keywords.filter(|keyword| !kept.contains(&keyword.as_str())).map(warning).collect()
}
