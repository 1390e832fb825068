//! Writes a whole response, as one document or as the events that a client's accumulator expects.

use rebound_base::json::{array_at, text_at};
use serde_json::{Value, json};

use super::items::{ITEMS, text_part};
use crate::wire::ReplyHeader;
use crate::wire::assembly::write_events;
use crate::wire::chat_format::overlaid;
use crate::{Reply, Role};

/// Writes `whole` so that it says `reply`, with whatever a client requires and `whole` lacks.
pub(crate) fn write_response(whole: Value, reply: &Reply, header: Option<ReplyHeader<'_>>) -> String {
    let stamp = header.map_or(0, |it| it.created.0);
    let items = ITEMS.edit(array_at(&whole, "output"), &reply.blocks(), Role::Assistant);
    let output: Vec<Value> =
        items.into_iter().enumerate().map(|(place, item)| as_output(item, &format!("{stamp}{place}"))).collect();
    let usage = json!({
        "input_tokens": reply.prompt_tokens, "output_tokens": reply.reply_tokens, "total_tokens": reply.tokens(),
        "input_tokens_details": { "cached_tokens": 0, "cache_write_tokens": 0 }, "output_tokens_details": { "reasoning_tokens": 0 },
    });
    let status = if reply.is_cut() { "incomplete" } else { "completed" };
    let details = reply.is_cut().then(|| json!({ "reason": "max_output_tokens" }));
    let usual = json!({
        "id": format!("resp_{stamp}"), "object": "response", "created_at": stamp / 1000, "model": header.map(|it| it.model),
        "parallel_tool_calls": true, "tool_choice": "auto", "tools": [], "usage": usage,
    });
    let response =
        overlaid(overlaid(usual, whole), json!({ "status": status, "incomplete_details": details, "output": output }));
    if !header.is_some_and(|it| it.is_streamed) {
        return response.to_string();
    }
    let begun = overlaid(response.clone(), json!({ "status": "in_progress", "output": [], "usage": null }));
    let mut events = vec![("created", json!({ "response": begun })), ("in_progress", json!({ "response": begun }))];
    for (index, item) in output.iter().enumerate() {
        let place = json!({ "output_index": index, "item_id": item.get("id") });
        events.extend(item_events(item).into_iter().map(|(name, fields)| (name, overlaid(place.clone(), fields))));
    }
    events.push((status, json!({ "response": response })));
    let numbered = |(number, (name, fields))| {
        overlaid(json!({ "type": format!("response.{name}"), "sequence_number": number }), fields)
    };
    write_events(events.into_iter().enumerate().map(numbered))
}

/// Gives an item that Rebound has written the id and the status that those of a server have.
fn as_output(item: Value, id: &str) -> Value {
    match (text_at(&item, "/type").as_str(), item.get("content")) {
        ("message", Some(Value::String(text))) => {
            let fields = json!({ "id": format!("msg_{id}"), "status": "completed", "content": [text_part(text)] });
            overlaid(item, fields)
        }
        ("function_call", _) => overlaid(json!({ "id": format!("fc_{id}"), "status": "completed" }), item),
        _ => item,
    }
}

/// Lists the events of one item. An item and each of its parts must be announced before their text.
fn item_events(item: &Value) -> Vec<(&'static str, Value)> {
    let (mut events, mut emptied) = (Vec::new(), Value::Null);
    match text_at(item, "/type").as_str() {
        "function_call" => {
            let (arguments, name) = (item.get("arguments"), item.get("name"));
            emptied = json!({ "arguments": "", "status": "in_progress" });
            events.push(("function_call_arguments.delta", json!({ "delta": arguments })));
            events.push(("function_call_arguments.done", json!({ "arguments": arguments, "name": name })));
        }
        "message" => {
            emptied = json!({ "content": [], "status": "in_progress" });
            for (index, part) in array_at(item, "content").iter().enumerate() {
                let text = part.get("text");
                let opening = overlaid(part.clone(), text.map(|_| json!({ "text": "" })).into());
                events.push(("content_part.added", json!({ "content_index": index, "part": opening })));
                if text.is_some() {
                    events
                        .push(("output_text.delta", json!({ "content_index": index, "delta": text, "logprobs": [] })));
                    events.push(("output_text.done", json!({ "content_index": index, "text": text, "logprobs": [] })));
                }
                events.push(("content_part.done", json!({ "content_index": index, "part": part })));
            }
        }
        _ => {}
    }
    events.insert(0, ("output_item.added", json!({ "item": overlaid(item.clone(), emptied) })));
    events.push(("output_item.done", json!({ "item": item })));
    events
}
