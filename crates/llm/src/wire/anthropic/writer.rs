//! Writes a whole message, as one document or as the events that a client's accumulator expects.

use rebound_base::json::{array_at, text_at};
use serde_json::{Value, json};

use super::blocks::BLOCKS;
use crate::wire::ReplyHeader;
use crate::wire::assembly::write_events;
use crate::wire::chat_format::overlaid;
use crate::{Reply, Role};

/// Writes `whole` so that it says `reply`, with whatever a client requires and `whole` lacks.
pub(crate) fn write_response(whole: Value, reply: &Reply, header: Option<ReplyHeader<'_>>) -> String {
    let content = BLOCKS.edit(array_at(&whole, "content"), &reply.blocks(), Role::Assistant);
    let reason = match reply.calls.is_empty() {
        _ if reply.is_cut() => "max_tokens",
        _ if reply.is_beyond_correction() => &reply.done_reason,
        true => "end_turn",
        false => "tool_use",
    };
    let usual = json!({
        "id": format!("msg_{}", header.map_or(0, |it| it.created.0)), "type": "message", "role": "assistant",
        "model": header.map(|it| it.model), "stop_sequence": null,
        "usage": { "input_tokens": reply.prompt_tokens, "output_tokens": reply.reply_tokens },
    });
    let message = overlaid(overlaid(usual, whole), json!({ "content": content, "stop_reason": reason }));
    if !header.is_some_and(|it| it.is_streamed) {
        return message.to_string();
    }
    let begun = overlaid(message.clone(), json!({ "content": [], "stop_reason": null }));
    let mut events = vec![json!({ "type": "message_start", "message": begun })];
    for (index, block) in content.iter().enumerate() {
        events.extend(block_events(block).into_iter().map(|event| overlaid(event, json!({ "index": index }))));
    }
    let delta = json!({ "stop_reason": reason, "stop_sequence": null });
    events.push(json!({ "type": "message_delta", "delta": delta, "usage": message.get("usage") }));
    events.push(json!({ "type": "message_stop" }));
    write_events(events)
}

fn block_events(block: &Value) -> Vec<Value> {
    let text = |field: &str| json!({ "type": format!("{field}_delta"), field: text_at(block, &format!("/{field}")) });
    let (emptied, deltas) = match (text_at(block, "/type").as_str(), block.get("input")) {
        ("text", _) => (json!({ "text": "" }), vec![text("text")]),
        ("thinking", _) => (json!({ "thinking": "", "signature": "" }), vec![text("thinking"), text("signature")]),
        (_, Some(input)) => {
            (json!({ "input": {} }), vec![json!({ "type": "input_json_delta", "partial_json": input.to_string() })])
        }
        _ => (Value::Null, Vec::new()),
    };
    let start = json!({ "type": "content_block_start", "content_block": overlaid(block.clone(), emptied) });
    let deltas = deltas.into_iter().map(|delta| json!({ "type": "content_block_delta", "delta": delta }));
    [start].into_iter().chain(deltas).chain([json!({ "type": "content_block_stop" })]).collect()
}
