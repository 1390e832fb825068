//! Writes a tool's definition so that its limits reach the model. Of a parameter's schema, Ollama keeps only the type,
//! the description, the options and the parts.

use serde_json::Value;

use crate::ToolDefinition;
use crate::wire::chat_format::write_tool;

/// The keywords that Ollama drops, each with the words that go before its value.
const DROPPED: [(&str, &str); 11] = [
    ("minimum", "at least"),
    ("maximum", "at most"),
    ("exclusiveMinimum", "more than"),
    ("exclusiveMaximum", "less than"),
    ("multipleOf", "a multiple of"),
    ("minLength", "shortest length"),
    ("maxLength", "longest length"),
    ("minItems", "fewest items"),
    ("maxItems", "most items"),
    ("pattern", "matching"),
    ("default", "by default"),
];

/// Writes the definition, with each parameter's limits added to its description.
pub(super) fn write(tool: &ToolDefinition) -> Value {
    let mut tool = tool.clone();
    describe_limits(&mut tool.parameters);
    write_tool(&tool)
}

fn describe_limits(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    let limit = |(keyword, words): &(&str, &str)| match schema.get(*keyword)? {
        Value::Null => None,
        Value::String(pattern) if *keyword == "pattern" => Some(format!("{words} {pattern}")),
        value => Some(format!("{words} {value}")),
    };
    let limits: Vec<String> = DROPPED.iter().filter_map(limit).collect();
    if !limits.is_empty() {
        let description = schema.get("description").and_then(Value::as_str).unwrap_or_default();
        let described = format!("{description} ({})", limits.join(", "));
        schema.insert("description".into(), described.trim_start().into());
    }
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(describe_limits),
            ("anyOf", Value::Array(options)) => options.iter_mut().for_each(describe_limits),
            ("items", items) => describe_limits(items),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn limits_and_defaults_are_said_in_the_description() {
        let nights =
            json!({ "type": "integer", "description": "How long.", "minimum": 1, "maximum": 14, "default": 2 });
        let parameters = json!({ "properties": { "nights": nights, "rooms": { "items": { "pattern": "^R\\d$" } } } });
        let written = write(&ToolDefinition { name: "book".into(), description: String::new(), parameters });
        let properties = &written["function"]["parameters"]["properties"];
        assert_eq!(properties["nights"]["description"], "How long. (at least 1, at most 14, by default 2)");
        assert_eq!(properties["rooms"]["items"]["description"], "(matching ^R\\d$)");
    }
}
