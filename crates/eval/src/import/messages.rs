//! Messages in OpenAI's, Anthropic's, Ollama's and the GenAI convention's forms. They differ little enough for one reader.

use std::mem::take;

use rebound_base::json::{array_at, text_at};
use rebound_core::config::{ToolMetadata, ToolSpec};
use rebound_core::tools::custom::parameters;
use rebound_llm::{Invocation, Reply, ToolCall};
use serde_json::Value;

use super::{ToolMessage, Transcript, Turn};

/// A log may wrap each message, or hold a whole response.
fn unwrapped(item: &Value) -> &Value {
    ["/message", "/choices/0/message"]
        .into_iter()
        .find_map(|place| item.pointer(place).filter(|it| it.is_object()))
        .unwrap_or(item)
}

pub fn role_of(item: &Value) -> Option<&str> {
    unwrapped(item).get("role")?.as_str()
}

fn first<'a>(value: &'a Value, places: &[&str]) -> Option<&'a Value> {
    places.iter().find_map(|place| value.pointer(place).filter(|found| !found.is_null()))
}

fn first_text(value: &Value, places: &[&str]) -> String {
    first(value, places).map(text_of).unwrap_or_default()
}

/// A text, a list of blocks, or any other JSON.
pub fn text_of(content: &Value) -> String {
    let is_block = |item: &Value| {
        item.get("type").is_some() && (item.get("text").is_some() || item.get("content").is_some() || is_media(item))
    };
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(blocks) if !blocks.is_empty() && blocks.iter().all(is_block) => {
            blocks.iter().map(block_text).collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    }
}

fn is_media(block: &Value) -> bool {
    ["image", "audio", "file", "document", "blob", "uri"].iter().any(|kind| text_at(block, "/type").contains(kind))
}

fn block_text(block: &Value) -> String {
    match block.as_str() {
        Some(text) => text.into(),
        None if is_media(block) => format!("[{}]", text_at(block, "/type")),
        None => first_text(block, &["/text", "/content", "/refusal"]),
    }
}

pub fn read<'a>(messages: impl IntoIterator<Item = &'a Value>) -> Transcript {
    let mut transcript = Transcript::default();
    for message in messages {
        // OpenAI's Responses API lists calls and results beside the messages.
        match (role_of(message), text_at(message, "/type").as_str()) {
            (Some(role), _) => transcript.add(&role.to_lowercase(), unwrapped(message)),
            (None, "function_call") => transcript.add_reply(Reply { calls: vec![call(message)], ..Reply::default() }),
            (None, "function_call_output") => transcript.turns.push(Turn::Result(result(message))),
            (None, _) => {}
        }
    }
    transcript
}

impl Transcript {
    fn add(&mut self, role: &str, message: &Value) {
        let content = first(message, &["/parts", "/content"]).unwrap_or(&Value::Null);
        let has_result_blocks = content.as_array().is_some_and(|blocks| blocks.iter().any(is_result));
        if matches!(role, "tool" | "function" | "ipython") && !has_result_blocks {
            return self.turns.push(Turn::Result(result(message)));
        }
        let mut said = Reply {
            thinking: first_text(message, &["/thinking", "/reasoning_content", "/reasoning"]),
            ..Reply::default()
        };
        let mut texts: Vec<String> = Vec::new();
        for block in content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice) {
            match text_at(block, "/type").as_str() {
                _ if is_result(block) => {
                    // A tool that the server runs has its call, its result and the answer in one message.
                    if !said.calls.is_empty() {
                        self.add_reply(Reply { content: take(&mut texts).join("\n"), ..take(&mut said) });
                    }
                    self.turns.push(Turn::Result(result(block)));
                }
                "tool_use" | "tool_call" | "server_tool_use" | "mcp_tool_use" => said.calls.push(call(block)),
                "thinking" | "reasoning" => said.thinking += &first_text(block, &["/thinking", "/content", "/text"]),
                _ => texts.extend(Some(block_text(block)).filter(|text| !text.is_empty())),
            }
        }
        said.content = texts.join("\n");
        said.calls.extend(array_at(message, "tool_calls").iter().chain(first(message, &["/function_call"])).map(call));
        match role {
            "system" | "developer" if self.system.is_empty() => self.system = said.content,
            "system" | "developer" => self.system += &format!("\n\n{}", said.content),
            "assistant" | "model" | "ai" => self.add_reply(said),
            _ if said.content.is_empty() && has_result_blocks => {}
            _ => self.turns.push(Turn::User(said.content)),
        }
    }

    /// A log may give each call of one reply a line of its own.
    fn add_reply(&mut self, reply: Reply) {
        match self.turns.last_mut() {
            Some(Turn::Reply(last)) if !last.calls.is_empty() && !reply.calls.is_empty() => {
                last.content += &reply.content;
                last.calls.extend(reply.calls);
            }
            _ => self.turns.push(Turn::Reply(reply)),
        }
    }
}

fn is_result(block: &Value) -> bool {
    let kind = text_at(block, "/type");
    kind.ends_with("tool_result") || kind == "tool_call_response"
}

fn result(message: &Value) -> ToolMessage {
    ToolMessage {
        call_id: first_text(message, &["/tool_call_id", "/tool_use_id", "/tool_call_ids/0", "/call_id", "/id"]),
        tool: first_text(message, &["/tool_name", "/name"]),
        text: first_text(message, &["/content", "/response", "/result", "/output", "/parts"]),
        is_error: message.get("is_error") == Some(&Value::Bool(true)) || text_at(message, "/status") == "error",
    }
}

fn call(call: &Value) -> ToolCall {
    let name = first_text(call, &["/function/name", "/name"]);
    let arguments = first(call, &["/function/arguments", "/input", "/arguments", "/args"]);
    let written = arguments.map(|given| given.as_str().map_or_else(|| given.to_string(), str::to_owned));
    ToolCall {
        id: first_text(call, &["/call_id", "/id"]),
        function: Invocation::parse(&name, &written.unwrap_or_default()),
    }
}

/// Those that can be read. Unless a definition says what its tool does, that is guessed from its name.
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
