//! Reads and writes the requests of Ollama's and OpenAI's chat formats, which differ only in a few spellings.

use rebound_base::json::{Object, array_at, text_at};
use serde_json::{Value, json};

use super::chat_messages::{first, read_demand, read_message, read_tools};
use super::parts::{pair, replace_text};
use super::request_body::RequestBody;
use crate::{Message, ModelSetup, Prompt, Role, ToolDefinition};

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
    /// Writes the definition of one tool.
    pub write_tool: fn(&ToolDefinition) -> Value,
}

impl ChatFormat {
    /// Reads a request's body, or gives `None` unless it holds a list of messages.
    pub fn read_request(&self, text: &str) -> Option<Prompt> {
        let body: Value = serde_json::from_str(text).ok()?;
        Some(Prompt {
            messages: body.get("messages")?.as_array()?.iter().map(read_message).collect::<Option<_>>()?,
            instructions: String::new(),
            demand: read_demand(&body),
            tools: ["tools", "functions"].iter().flat_map(|field| read_tools(array_at(&body, field))).collect(),
            format: first(&body, &[self.schema_at]).cloned(),
            seed: body.pointer(self.seed_at).and_then(Value::as_u64).and_then(|it| it.try_into().ok()).unwrap_or(0),
            original: Some(text.into()),
        })
    }

    /// Writes a request's body. A prompt that was read from a request keeps that request's settings in place of these.
    pub fn write_request(&self, model: &ModelSetup, settings: Value, prompt: &Prompt) -> String {
        let mut body = RequestBody::new(prompt, model, settings);
        let new_schema = prompt.format.as_ref().filter(|schema| body.start.pointer(self.schema_at) != Some(schema));
        let new_schema = new_schema.map(self.write_schema).filter(|(field, _)| !model.refuses(field));
        body.offer_tools(self.has_tools_with_schema || new_schema.is_none(), self.write_tool);
        new_schema.into_iter().for_each(|(field, value)| body.set(field, value));
        body.set("messages", prompt.messages.iter().map(|message| self.over_original(message)).collect());
        body.finish()
    }

    /// Writes a message as it came, apart from the fields that its blocks have changed since.
    pub fn over_original(&self, message: &Message) -> Value {
        let now = (self.write_message)(message);
        let Some((fields, as_read)) = message.original.as_object().zip(read_message(&message.original)) else {
            return now.into();
        };
        let (mut fields, before) = (fields.clone(), (self.write_message)(&as_read));
        fields.retain(|field, _| now.contains_key(field) || !before.contains_key(field));
        for (field, value) in now.into_iter().filter(|(field, value)| before.get(field) != Some(value)) {
            match (fields.get_mut(&field), value, before.get(&field)) {
                (Some(content @ Value::Array(_)), Value::String(text), _) => replace_text(content, "text", &text),
                (Some(Value::Array(calls)), Value::Array(now), Some(Value::Array(before))) if field == "tool_calls" => {
                    *calls = over_original_calls(calls, before, &now);
                }
                (_, value, _) => drop(fields.insert(field, value)),
            }
        }
        fields.into()
    }
}

/// Writes each call over the original that it stands for. `before` has those as Rebound would have written them.
fn over_original_calls(original: &[Value], before: &[Value], now: &[Value]) -> Vec<Value> {
    fn ids(calls: &[Value]) -> Vec<&str> {
        calls.iter().map(|call| call.get("id").and_then(Value::as_str).unwrap_or_default()).collect()
    }
    let over = |(call, old): (&Value, Option<usize>)| match old.and_then(|at| original.get(at).zip(before.get(at))) {
        Some((original, before)) if before == call => original.clone(),
        Some((original, _)) if text_at(original, "/type") != "custom" => {
            let function = overlaid(
                original.get("function").cloned().unwrap_or_default(),
                call.get("function").cloned().unwrap_or_default(),
            );
            overlaid(overlaid(original.clone(), call.clone()), json!({ "function": function }))
        }
        _ => call.clone(),
    };
    now.iter().zip(pair(&ids(before), &ids(now))).map(over).collect()
}

/// Gives an object with the fields of `top` laid over its own.
pub(super) fn overlaid(bottom: Value, top: Value) -> Value {
    match (bottom, top) {
        (Value::Object(mut fields), Value::Object(more)) => {
            fields.extend(more);
            fields.into()
        }
        (bottom, Value::Null) => bottom,
        (_, top) => top,
    }
}

/// Gives what a reply's message holds beyond its text and its calls, which its server may want back, or else null.
pub(super) fn unknown_fields(message: &Value) -> Value {
    let without = |value: &Value, known: &[&str]| -> Object {
        let fields = value
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, value)| !known.contains(&name.as_str()) && !is_blank(value));
        fields.map(|(name, value)| (name.clone(), value.clone())).collect()
    };
    let of_call = |call: &Value| {
        let mut fields = without(call, &["custom", "function", "index", "type"]);
        let function = without(call.get("function").unwrap_or(&Value::Null), &["arguments", "index", "name"]);
        fields.extend((!function.is_empty()).then(|| ("function".into(), function.into())));
        fields
    };
    let mut fields = without(message, &["content", "function_call", "refusal", "role", "thinking", "tool_calls"]);
    let calls: Vec<Object> = array_at(message, "tool_calls").iter().map(of_call).collect();
    if calls.iter().flat_map(Object::keys).any(|name| name != "id") {
        fields.insert("tool_calls".into(), calls.into());
    }
    if fields.is_empty() { Value::Null } else { overlaid(json!({ "role": "assistant", "content": "" }), fields.into()) }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// Writes the definition of a tool as both formats have it.
pub(super) fn write_tool(ToolDefinition { name, description, parameters }: &ToolDefinition) -> Value {
    json!({ "type": "function", "function": { "name": name, "description": description, "parameters": parameters } })
}

/// Writes a message's role and content, and then those of `others` that are not empty.
pub(super) fn write_fields<const N: usize>(role: Role, content: Value, others: [(&str, Value); N]) -> Object {
    let fields = [("role", role.name().into()), ("content", content)];
    fields
        .into_iter()
        .chain(others.into_iter().filter(|(_, value)| !is_blank(value)))
        .map(|(it, value)| (it.into(), value))
        .collect()
}
