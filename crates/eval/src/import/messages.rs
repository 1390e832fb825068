//! Reads a list of messages and tool definitions, as logs and requests hold them.

use rebound_core::config::{ToolMetadata, ToolSpec};
use rebound_core::tools::custom::parameters;
use rebound_llm::wire::chat_messages::read_message;
use serde_json::Value;

use super::Transcript;

/// Gives the message in an item of a log, which may wrap it or hold a whole response.
fn unwrapped(item: &Value) -> &Value {
    let inner =
        ["/message", "/choices/0/message"].into_iter().find_map(|at| item.pointer(at).filter(|it| it.is_object()));
    inner.unwrap_or(item)
}

pub fn is_message(item: &Value) -> bool {
    unwrapped(item).get("role").is_some_and(Value::is_string)
}

pub fn read<'a>(items: impl IntoIterator<Item = &'a Value>) -> Transcript {
    let mut transcript = Transcript::default();
    items.into_iter().filter_map(|item| read_message(unwrapped(item))).for_each(|message| transcript.add(&message));
    transcript
}

/// Reads the definitions that can be read. Unless a definition says what its tool does, that is guessed from its name.
pub fn tools(definitions: Option<&Value>) -> Vec<ToolSpec> {
    let spec = |pasted: parameters::PastedDefinition| {
        let name = pasted.name?;
        let metadata = ToolMetadata::of(&name, pasted.effect);
        Some(ToolSpec {
            name,
            description: pasted.description.unwrap_or_default(),
            parameters: pasted.parameters,
            metadata,
        })
    };
    definitions
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(|it| spec(parameters::one(it).ok()?))
        .collect()
}
