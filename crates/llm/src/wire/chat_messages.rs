//! Reads and writes the list of messages that chat formats share.
//!
//! OpenAI's, Ollama's, Anthropic's and the GenAI convention's messages differ little enough for one lenient reader.

use rebound_base::json::{Object, array_at, text_at};
use rebound_base::versioned::compact;
use serde_json::{Value, json};

use crate::{Block, Invocation, Message, Prompt, Role, ToolCall, ToolDefinition, ToolMessage};

/// Reads one message, or gives `None` if the value is no message.
pub fn read_message(original: &Value) -> Option<Message> {
    let role = original.get("role").and_then(Value::as_str).map(str::to_lowercase);
    let (role, blocks) = match (role.as_deref(), text_at(original, "/type").as_str()) {
        (Some("system" | "developer"), _) => (Role::System, blocks(original)),
        (Some("assistant" | "model" | "ai"), _) => (Role::Assistant, blocks(original)),
        (Some("tool" | "function" | "ipython"), _) if content(original).iter().any(is_result) => {
            (Role::Tool, blocks(original))
        }
        // OpenAI's Responses API lists calls and results beside the messages.
        (Some("tool" | "function" | "ipython"), _) | (None, "function_call_output") => {
            (Role::Tool, vec![result(original)])
        }
        (None, "function_call") => (Role::Assistant, vec![call(original)]),
        (Some(_), _) => (Role::User, blocks(original)),
        (None, _) => return None,
    };
    Some(Message { role, blocks, original: original.clone() })
}

/// Gives content as text, whether it is a string, a list of blocks or any other JSON.
pub fn text_of(content: &Value) -> String {
    let is_block = |item: &Value| {
        item.get("type").is_some() && (item.get("text").is_some() || item.get("content").is_some() || is_media(item))
    };
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) if !parts.is_empty() && parts.iter().all(is_block) => {
            parts.iter().filter_map(|part| text_or_media(part).text()).collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    }
}

fn first<'a>(value: &'a Value, places: &[&str]) -> Option<&'a Value> {
    places.iter().find_map(|place| value.pointer(place).filter(|found| !found.is_null()))
}

fn first_text(value: &Value, places: &[&str]) -> String {
    first(value, places).map(text_of).unwrap_or_default()
}

fn content(message: &Value) -> &[Value] {
    first(message, &["/parts", "/content"])
        .map_or(&[], |it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice))
}

fn blocks(message: &Value) -> Vec<Block> {
    let block = |part: &Value| match text_at(part, "/type").as_str() {
        _ if is_result(part) => result(part),
        "tool_use" | "tool_call" | "server_tool_use" | "mcp_tool_use" => call(part),
        "thinking" | "reasoning" => Block::Thinking(first_text(part, &["/thinking", "/content", "/text"])),
        _ => text_or_media(part),
    };
    let thinking = Block::Thinking(first_text(message, &["/thinking", "/reasoning_content", "/reasoning"]));
    let calls = array_at(message, "tool_calls").iter().chain(first(message, &["/function_call"])).map(call);
    let all = [thinking].into_iter().chain(content(message).iter().map(block)).chain(calls);
    all.filter(|block| !matches!(block, Block::Text(text) | Block::Thinking(text) if text.is_empty())).collect()
}

fn text_or_media(part: &Value) -> Block {
    match part.as_str() {
        Some(text) => Block::Text(text.into()),
        None if is_media(part) => Block::Media(part.clone()),
        None => Block::Text(first_text(part, &["/text", "/content", "/refusal"])),
    }
}

fn is_media(part: &Value) -> bool {
    ["image", "audio", "file", "document", "blob", "uri"].iter().any(|kind| text_at(part, "/type").contains(kind))
}

fn is_result(part: &Value) -> bool {
    let kind = text_at(part, "/type");
    kind.ends_with("tool_result") || kind == "tool_call_response"
}

fn result(message: &Value) -> Block {
    Block::Result(ToolMessage {
        call_id: first_text(message, &["/tool_call_id", "/tool_use_id", "/tool_call_ids/0", "/call_id", "/id"]),
        tool: first_text(message, &["/tool_name", "/name"]),
        text: first_text(message, &["/content", "/response", "/result", "/output", "/parts"]),
        is_error: message.get("is_error") == Some(&Value::Bool(true)) || text_at(message, "/status") == "error",
    })
}

fn call(call: &Value) -> Block {
    let name = first_text(call, &["/function/name", "/name"]);
    let arguments = first(call, &["/function/arguments", "/input", "/arguments", "/args"]);
    let written = arguments.map(|given| given.as_str().map_or_else(|| given.to_string(), str::to_owned));
    let function = Invocation::parse(&name, &written.unwrap_or_default());
    Block::Call(ToolCall { id: first_text(call, &["/call_id", "/id"]), function })
}

/// How one chat format spells what the formats do not share.
pub(super) struct ChatFormat {
    /// The JSON pointer to the schema that a reply must fit.
    pub schema_at: &'static str,
    /// The JSON pointer to the sampling seed.
    pub seed_at: &'static str,
    /// Gives the request's field that holds a reply to this schema.
    pub write_schema: fn(&Value) -> (&'static str, Value),
    /// Whether a server can hold a reply to a schema while it is offered tools.
    pub has_tools_with_schema: bool,
    /// Gives the fields of one message.
    pub write_message: fn(&Message) -> Object,
}

impl ChatFormat {
    /// Reads a request's body, or gives `None` unless it holds a list of messages.
    pub fn read_request(&self, text: &str) -> Option<Prompt> {
        let body: Value = serde_json::from_str(text).ok()?;
        let definition = |tool: &Value| ToolDefinition {
            name: text_at(tool, "/function/name"),
            description: text_at(tool, "/function/description"),
            parameters: tool.pointer("/function/parameters").cloned().unwrap_or_default(),
        };
        Some(Prompt {
            messages: body.get("messages")?.as_array()?.iter().map(read_message).collect::<Option<_>>()?,
            tools: array_at(&body, "tools").iter().map(definition).collect(),
            format: first(&body, &[self.schema_at]).cloned(),
            seed: body.pointer(self.seed_at).and_then(Value::as_u64).and_then(|it| it.try_into().ok()).unwrap_or(0),
            original: Some(text.into()),
        })
    }

    /// Writes a request's body. A prompt that was read from a request keeps that request's settings in place of these.
    pub fn write_request(&self, settings: Value, prompt: &Prompt) -> String {
        let start = prompt.original.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(settings);
        let mut body = start.as_object().cloned().unwrap_or_default();
        let new_schema = prompt.format.as_ref().filter(|schema| start.pointer(self.schema_at) != Some(schema));
        let offers_tools = !prompt.tools.is_empty() && (self.has_tools_with_schema || new_schema.is_none());
        match (offers_tools, !array_at(&start, "tools").is_empty()) {
            (true, false) => drop(body.insert("tools".into(), prompt.tools.iter().map(write_tool).collect())),
            (false, true) => {
                body.retain(|field, _| !matches!(&**field, "tools" | "tool_choice" | "parallel_tool_calls"))
            }
            _ => {}
        }
        body.extend(new_schema.map(self.write_schema).map(|(field, value)| (field.into(), value)));
        body.insert("messages".into(), prompt.messages.iter().map(|message| self.over_original(message)).collect());
        prompt.original.clone().filter(|_| start.as_object() == Some(&body)).unwrap_or_else(|| compact(&body))
    }

    /// Writes a message as it came, apart from the fields that its blocks have changed since.
    fn over_original(&self, message: &Message) -> Value {
        let now = (self.write_message)(message);
        let Some((fields, as_read)) = message.original.as_object().zip(read_message(&message.original)) else {
            return now.into();
        };
        let (mut fields, before) = (fields.clone(), (self.write_message)(&as_read));
        fields.retain(|field, _| now.contains_key(field) || !before.contains_key(field));
        for (field, value) in now.into_iter().filter(|(field, value)| before.get(field) != Some(value)) {
            match (fields.get_mut(&field), value) {
                (Some(Value::Array(parts)), Value::String(text)) => replace_text(parts, text),
                (_, value) => drop(fields.insert(field, value)),
            }
        }
        fields.into()
    }
}

/// Puts `text` in place of the text of content that came in parts. Its images and unknown fields stay.
fn replace_text(parts: &mut Vec<Value>, text: String) {
    let mut first = parts.iter().find(|part| part.get("text").is_some()).and_then(Value::as_object).cloned();
    first.get_or_insert_default().extend([("type".into(), "text".into()), ("text".into(), text.into())]);
    parts.retain(|part| part.get("text").is_none());
    parts.insert(0, first.into());
}

fn write_tool(ToolDefinition { name, description, parameters }: &ToolDefinition) -> Value {
    json!({ "type": "function", "function": { "name": name, "description": description, "parameters": parameters } })
}

/// Writes a message's role and content, and then those of `others` that are not empty.
pub(super) fn write_fields<const N: usize>(role: Role, content: Value, others: [(&str, Value); N]) -> Object {
    let others = others.into_iter().filter(|(_, value)| !value.is_null() && *value != "" && *value != json!([]));
    let fields = [("role", role.name().into()), ("content", content)];
    fields.into_iter().chain(others).map(|(it, value)| (it.into(), value)).collect()
}
