//! Reads a list of messages and tool definitions, whichever program wrote them.

use rebound_base::gradual_json::Pause;
use rebound_base::json::{array_at, text_at};
use rebound_core::config::{ToolMetadata, ToolSpec};
use rebound_core::tools::custom::parameters::{self, PastedDefinition};
use rebound_llm::wire::chat_messages::{first, first_text, read_message};
use rebound_llm::wire::responses::read_items;
use rebound_llm::{Block, Message, Role};
use serde_json::{Value, json};

use super::sessions::{self, Line};
use super::{Transcript, frameworks};

/// Gives the message in an item of a log, which may wrap it or hold a whole response.
fn unwrapped(item: &Value) -> &Value {
    let places = ["/message", "/choices/0/message", "/candidates/0/content"];
    places.into_iter().find_map(|at| item.pointer(at).filter(|it| it.is_object())).unwrap_or(item)
}

/// Whether an item of a log holds a message.
pub fn is_message(item: &Value) -> bool {
    let is_a_record = ["messages", "input"].iter().any(|list| item.get(list).is_some_and(Value::is_array));
    let has_role = unwrapped(item).get("role").is_some_and(Value::is_string);
    !is_a_record && (has_role || sessions::is_codex(item) || frameworks::read(item).is_some())
}

/// Reads these items. The transcript notes each that is no message.
pub fn read<'a>(items: impl IntoIterator<Item = &'a Value>) -> Transcript {
    let mut reader = Reader::default();
    items.into_iter().for_each(|item| reader.add(item));
    reader.transcript
}

/// Does the same, with a pause before each item.
pub async fn read_gradually(items: Vec<&Value>, pause: Pause<'_>) -> Transcript {
    let mut reader = Reader { is_subagent: sessions::is_all_sidechain(&items), ..Reader::default() };
    for item in items {
        pause(1.0).await;
        reader.add(item);
    }
    reader.transcript
}

#[derive(Default)]
struct Reader {
    transcript: Transcript,
    /// What the last message was a piece of, if its reply comes in several.
    last_reply: Option<String>,
    /// Whether the whole file is a subagent's session.
    is_subagent: bool,
}

impl Reader {
    fn add(&mut self, item: &Value) {
        let model = first(
            item,
            &["/message/model", "/payload/model", "/model_name", "/response_metadata/model_name", "/model"],
        );
        if let Some(name) = model.and_then(Value::as_str).filter(|_| self.transcript.model.is_empty()) {
            self.transcript.model = name.into();
        }
        let (messages, piece_of) = match sessions::read(item, self.is_subagent) {
            Some(Line::Bookkeeping) => return,
            Some(Line::Skipped(what)) => return self.transcript.skip(what),
            Some(Line::Message(message, piece_of)) => (vec![message], piece_of),
            None => messages_in(item),
        };
        for message in messages {
            let piece_of = piece_of.clone().filter(|_| message.role == Role::Assistant);
            self.transcript.add(&message, piece_of.is_some() && piece_of == self.last_reply);
            self.last_reply = piece_of;
        }
    }
}

/// Gives the messages in an item, and what they are a piece of if the next item may go on with the same reply.
fn messages_in(item: &Value) -> (Vec<Message>, Option<String>) {
    let (inner, kind) = (unwrapped(item), text_at(item, "/type"));
    let whole =
        frameworks::read(inner).or_else(|| item.get("output")?.as_array().filter(|_| kind.is_empty()).map(read_items));
    match whole {
        Some(messages) => (messages, None),
        None if kind.is_empty() || !std::ptr::eq(inner, item) || item.get("stop_reason").is_some() => {
            let stray = || {
                Message::new(Role::System, vec![Block::Unknown(if kind.is_empty() { "unnamed".into() } else { kind })])
            };
            (vec![read_message(inner).unwrap_or_else(stray)], None)
        }
        None => (read_items([item]), Some(String::new())),
    }
}

/// Reads the definitions of tools. Unless a definition says what its tool does, that is guessed from its name.
pub fn tools(definitions: Option<&Value>) -> Vec<ToolSpec> {
    let members = |definition: &Value| -> Vec<Value> {
        let group =
            ["functionDeclarations", "function_declarations", "tools"].map(|list| array_at(definition, list)).concat();
        if group.is_empty() { vec![definition.clone()] } else { group }
    };
    let spec = |mut definition: Value| {
        lower_types(&mut definition);
        let name = first_text(&definition, &["/function/name", "/custom/name", "/name", "/type"]);
        // A schema that cannot be read allows anything, so that no good call is called wrong for it.
        let has_schema = first(&definition, &["/function", "/parameters", "/input_schema", "/inputSchema"]).is_some();
        let open =
            PastedDefinition { name: None, description: None, parameters: json!({ "type": "object" }), effect: None };
        let PastedDefinition { description, parameters, effect, .. } =
            parameters::one(&definition).ok().filter(|_| has_schema).unwrap_or(open);
        let metadata = ToolMetadata::of(&name, effect);
        (!name.is_empty()).then(|| ToolSpec {
            name,
            description: description.unwrap_or_default(),
            parameters,
            metadata,
        })
    };
    definitions.and_then(Value::as_array).into_iter().flatten().flat_map(members).filter_map(spec).collect()
}

/// Puts the names of a schema's types in lower case. Gemini writes them in capitals.
fn lower_types(schema: &mut Value) {
    match schema {
        Value::Array(parts) => parts.iter_mut().for_each(lower_types),
        Value::Object(fields) => {
            for (name, value) in fields {
                match value {
                    Value::String(kind) if name == "type" => kind.make_ascii_lowercase(),
                    other => lower_types(other),
                }
            }
        }
        _ => {}
    }
}
