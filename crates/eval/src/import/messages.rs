//! Reads a list of messages and tool definitions, as logs and requests hold them.

use rebound_core::config::{ToolMetadata, ToolSpec};
use rebound_core::tools::custom::parameters::{self, PastedDefinition};
use rebound_llm::wire::chat_messages::read_message;
use serde_json::Value;

use super::Transcript;

/// Gives the message in an item of a log, which may wrap it or hold a whole response.
fn unwrapped(item: &Value) -> &Value {
    let inner =
        ["/message", "/choices/0/message"].into_iter().find_map(|at| item.pointer(at).filter(|it| it.is_object()));
    inner.unwrap_or(item)
}

/// Whether an item of a log holds a message.
pub fn is_message(item: &Value) -> bool {
    unwrapped(item).get("role").is_some_and(Value::is_string)
}

/// Reads the messages among these items, and skips the rest.
pub fn read<'a>(items: impl IntoIterator<Item = &'a Value>) -> Transcript {
    let mut transcript = Transcript::default();
    items.into_iter().filter_map(|item| read_message(unwrapped(item))).for_each(|message| transcript.add(&message));
    transcript
}

/// Reads the definitions that can be read. Unless a definition says what its tool does, that is guessed from its name.
pub fn tools(definitions: Option<&Value>) -> Vec<ToolSpec> {
    let spec = |definition: &Value| {
        let PastedDefinition { name, description, parameters, effect } = parameters::one(definition).ok()?;
        let (name, description) = (name?, description.unwrap_or_default());
        Some(ToolSpec { metadata: ToolMetadata::of(&name, effect), name, description, parameters })
    };
    definitions.and_then(Value::as_array).into_iter().flatten().filter_map(spec).collect()
}
