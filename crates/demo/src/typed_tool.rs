//! Helps to write tools whose arguments are a Rust type.

use rebound_base::versioned::compact;
use rebound_core::config::{ToolMetadata, ToolSpec};
use rebound_core::tools::ToolError;
use rebound_llm::Arguments;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;

/// Describes a tool whose schema is derived from `A`. The schema is flat and inline, since Ollama drops references.
pub fn spec<A: JsonSchema>(name: &str, description: &str, metadata: ToolMetadata) -> ToolSpec {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().subschema_for::<A>();
    schema.remove("description");
    ToolSpec { name: name.into(), description: description.into(), parameters: schema.to_value(), metadata }
}

/// Reads a call's arguments into their type. They have been checked against the schema, so a failure is unexpected.
pub fn typed<A: DeserializeOwned>(arguments: &Arguments) -> Result<A, ToolError> {
    serde_json::from_str(&compact(arguments)).map_err(|error| ToolError::Unexpected(error.to_string()))
}
