//! Reads the messages of Vercel's AI SDK: those for the model, and those of `useChat`, in which a call holds its result.

use rebound_base::json::{array_at, text_at};
use rebound_llm::wire::chat_messages::{first, first_text, read_call, read_message, read_part, text_of};
use rebound_llm::{Block, Message, Role, ToolCall, ToolMessage};
use serde_json::{Value, json};

/// Reads one message, if it has a part that only this SDK writes.
pub fn read(item: &Value) -> Option<Vec<Message>> {
    let content = first(item, &["/parts", "/content"]);
    let mut parts: Vec<&Value> =
        content.map_or(&[][..], |it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice)).iter().collect();
    if item.get("parts").is_none() {
        parts.splice(..0, array_at(item, "toolInvocations"));
    }
    parts.iter().any(|part| call_in(part).is_some() || is_step(part)).then_some(())?;
    let role = read_message(&json!({ "role": item.get("role") }))?.role;
    let mut messages = Vec::new();
    for step in parts.split(|part| is_step(part)).filter(|step| !step.is_empty()) {
        let (mut said, mut results) = (Vec::new(), Vec::new());
        for part in step {
            let Some(call) = call_in(part) else {
                // Data and sources are for the application, and the model never sees them.
                let kind = text_at(part, "/type");
                said.extend((!kind.starts_with("data-") && !kind.starts_with("source")).then(|| read_part(part)));
                continue;
            };
            said.extend((text_at(call, "/type") != "tool-result").then(|| Block::Call(tool_call(call))));
            results.extend(tool_result(call).map(Block::Result));
        }
        let both = [Message::new(role, said), Message::new(Role::Tool, results)];
        messages.extend(both.into_iter().filter(|message| !message.blocks.is_empty()));
    }
    Some(messages)
}

fn is_step(part: &Value) -> bool {
    text_at(part, "/type") == "step-start"
}

fn call_in(part: &Value) -> Option<&Value> {
    let call = part.get("toolInvocation").unwrap_or(part);
    call.get("toolCallId").filter(|_| !text_at(part, "/type").starts_with("tool-approval")).map(|_| call)
}

fn tool_name(call: &Value) -> String {
    let named = first_text(call, &["/toolName"]);
    if named.is_empty() { text_at(call, "/type").replacen("tool-", "", 1) } else { named }
}

fn tool_call(call: &Value) -> ToolCall {
    read_call(
        &json!({ "id": call.get("toolCallId"), "name": tool_name(call), "input": first(call, &["/input", "/args", "/rawInput"]) }),
    )
}

fn tool_result(call: &Value) -> Option<ToolMessage> {
    let output = first(call, &["/errorText", "/output", "/result"]);
    let (state, is_for_the_model) = (text_at(call, "/state"), text_at(call, "/type") == "tool-result");
    let kind = if is_for_the_model { text_at(call, "/output/type") } else { state };
    let is_error = kind.contains("error") || kind.contains("denied") || call.get("isError") == Some(&Value::Bool(true));
    let value = first(call, &["/output/value", "/output/reason"]).filter(|_| is_for_the_model).or(output);
    let text = value.map(text_of).or_else(|| is_error.then(|| "The call was denied.".into()))?;
    Some(ToolMessage {
        call_id: text_at(call, "/toolCallId"),
        tool: tool_name(call),
        text,
        is_error,
        media: Vec::new(),
    })
}
