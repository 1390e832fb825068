//! Tools, and the one dispatcher that turns whatever happens to a call into a status and a text for the model.

pub mod arguments;
mod built_in;
pub mod cities;
pub mod currencies;
pub mod currency;
mod dispatcher;
mod error;
pub mod live;
pub mod local_time;
pub mod memory;
pub mod own;
pub mod population;
mod toolbox;
pub mod weather;
pub mod wording;

pub use dispatcher::Dispatcher;
pub use error::ToolError;
use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
pub use toolbox::{BUILT_IN_NAMES, Extras, Toolbox};
pub use wording::{BARE_ERROR, CACHED_PREFIX, ERROR_PREFIX};

use crate::scenario::ToolSpec;
use crate::trace::Arguments;

pub type ToolResult = Result<String, ToolError>;

/// A tool is only called with arguments that fit its schema. It returns typed errors, and never words a status.
pub trait Tool {
    fn spec(&self) -> ToolSpec;

    fn call<'a>(&'a self, arguments: &'a Arguments) -> LocalBoxFuture<'a, ToolResult>;

    /// A value to stand in while the tool is down.
    fn fallback<'a>(&'a self, _arguments: &'a Arguments) -> LocalBoxFuture<'a, Option<Fallback>> {
        ready(None).boxed_local()
    }

    /// What `fallback` has values for, in words.
    fn cached(&self) -> Option<String> {
        None
    }

    /// An argument that is one clear slip away from a value that the tool knows: its name, and that value.
    fn near_miss(&self, _arguments: &Arguments) -> Option<(&'static str, &'static str)> {
        None
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fallback {
    pub output: String,
    /// Completes "This comes from …".
    pub source: String,
}

impl ToolSpec {
    /// The schema is flat and inline, since Ollama drops references.
    fn of<A: JsonSchema>(name: &str, description: &str) -> Self {
        let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        let mut schema = settings.into_generator().subschema_for::<A>();
        schema.remove("description");
        Self { name: name.into(), description: description.into(), parameters: schema.to_value() }
    }
}

fn typed<A: DeserializeOwned>(arguments: &Arguments) -> Result<A, ToolError> {
    serde_json::from_str(&crate::base::document::compact(arguments))
        .map_err(|error| ToolError::Unexpected(error.to_string()))
}
