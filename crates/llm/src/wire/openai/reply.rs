//! Reads and writes a completion. Text is passed on as it comes, and calls once the reply is whole.

use rebound_base::json::{Object, array_at, text_at};
use rebound_base::time::Timestamp;
use rebound_base::versioned::compact;
use serde_json::{Value, json};

use crate::delta::accumulate;
use crate::wire::assembly::{Assembly, failure, tokens};
use crate::wire::chat_format::{overlaid, unknown_fields, write_fields};
use crate::wire::chat_messages::{first, first_text, read_call, read_part};
use crate::wire::{ReplyHeader, StreamEvent};
use crate::{Block, ModelErrorKind, Reply, Role, ToolCall};

/// More than any reply may hold, so that the reply is refused for it.
const MAX_CALLS: usize = 200;

#[derive(Default)]
struct Fragments {
    id: String,
    index: Option<u64>,
    name: String,
    arguments: String,
    /// Whatever else the fragments have held.
    rest: Value,
}

/// Reads the chunks of a completion. A reply is whole once it has a finish reason, and the counts may come after that.
#[derive(Default)]
pub(crate) struct ChunkReader {
    /// The fields beside the choices, as they last stood.
    envelope: Object,
    /// The choice so far, without its message.
    choice: Value,
    /// The message so far, without its calls.
    message: Value,
    calls: Vec<Fragments>,
    /// Whether the call came as `function_call`, which is the form from before tools.
    is_legacy: bool,
    reason: String,
}

impl Assembly for ChunkReader {
    fn take(&mut self, mut chunk: Value) -> StreamEvent {
        let piece = self.read_choice(chunk.pointer_mut("/choices/0").map(Value::take).unwrap_or_default());
        let has_counts = chunk.pointer("/usage/completion_tokens").is_some_and(Value::is_u64);
        if let Value::Object(fields) = chunk {
            self.envelope.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
        }
        match self.reason.as_str() {
            "error" => failure(ModelErrorKind::Crashed, "the server ended the reply with an error"),
            "content_filter" => failure(ModelErrorKind::Refused, "the server's content filter ended the reply"),
            reason if (!reason.is_empty() && has_counts) || self.calls.len() > MAX_CALLS => self.last_piece(piece),
            _ => StreamEvent::Piece { piece, is_last: false },
        }
    }

    fn finish(&mut self) -> Option<StreamEvent> {
        (!self.reason.is_empty()).then(|| self.last_piece(Reply::default()))
    }

    fn into_whole(self) -> Value {
        let choice = overlaid(self.choice.clone(), json!({ "message": self.whole_message() }));
        overlaid(self.envelope.into(), json!({ "choices": [choice] }))
    }
}

impl ChunkReader {
    fn read_choice(&mut self, mut choice: Value) -> Reply {
        let mut take = |field| choice.as_object_mut().and_then(|it| it.shift_remove(field)).filter(|it| !it.is_null());
        let (delta, message, reason) = (take("delta"), take("message"), take("finish_reason"));
        if let Some(reason) = reason.as_ref().and_then(Value::as_str).filter(|reason| !reason.is_empty()) {
            self.reason = reason.into();
        }
        accumulate(&mut self.choice, choice);
        let mut delta = delta.or(message).unwrap_or_default();
        array_at(&delta, "tool_calls").iter().take(MAX_CALLS + 1).for_each(|fragment| self.add(fragment));
        if let Some(function) = first(&delta, &["/function_call"]) {
            self.is_legacy = true;
            self.add(&json!({ "function": function }));
        }
        let mut piece = Reply::saying(text_at(&delta, "/content") + &text_at(&delta, "/refusal"));
        piece.thinking = ["reasoning_content", "reasoning"]
            .iter()
            .find_map(|name| delta.get(name)?.as_str())
            .unwrap_or_default()
            .into();
        for block in array_at(&delta, "content").iter().map(read_part) {
            match block {
                Block::Thinking(text) => piece.thinking += &text,
                other => piece.content += &other.text().unwrap_or_default(),
            }
        }
        delta
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|field, _| field != "tool_calls" && field != "function_call"));
        accumulate(&mut self.message, delta);
        piece
    }

    /// Servers leave out the index, give every call the same one, leave out the id, repeat it with every fragment, or make
    /// up a new one for each.
    fn add(&mut self, fragment: &Value) {
        let (id, name) = (text_at(fragment, "/id"), first_text(fragment, &["/function/name", "/custom/name"]));
        let index = fragment.get("index").and_then(Value::as_u64);
        let arguments = first(fragment, &["/function/arguments", "/custom/input"]);
        let arguments =
            arguments.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned)).unwrap_or_default();
        let is_whole = |call: &Fragments| serde_json::from_str::<serde::de::IgnoredAny>(&call.arguments).is_ok();
        let is_its_call = |call: &&mut Fragments| {
            let has_same_id = id.is_empty() || call.id.is_empty() || call.id == id;
            // Without a name, a new id cannot start a call.
            let is_only_renumbered = name.is_empty() && index.is_some() && !is_whole(call);
            (index.is_none() || call.index == index) && (has_same_id || is_only_renumbered)
        };
        // A name after whole arguments can only start another call.
        let starts_another =
            |call: &Fragments| !name.is_empty() && (id.is_empty() || !arguments.is_empty()) && is_whole(call);
        let mut rest = fragment.clone();
        for known in ["/id", "/index", "/function/name", "/function/arguments", "/custom/name", "/custom/input"] {
            rest.pointer_mut(known).map(Value::take);
        }
        match self.calls.iter_mut().rfind(is_its_call).filter(|call| !starts_another(call)) {
            None => self.calls.push(Fragments { id, index, name, arguments, rest }),
            Some(call) => {
                if call.name != name {
                    call.name += &name;
                }
                if call.id.is_empty() {
                    call.id = id;
                }
                call.arguments += &arguments;
                accumulate(&mut call.rest, rest);
            }
        }
    }

    fn whole_calls(&self) -> impl Iterator<Item = Value> {
        self.calls.iter().map(|Fragments { id, name, arguments, rest, .. }| {
            let (kind, field) =
                if first(rest, &["/custom"]).is_some() { ("custom", "input") } else { ("function", "arguments") };
            let inner =
                overlaid(rest.get(kind).cloned().unwrap_or_default(), json!({ "name": name, field: arguments }));
            overlaid(rest.clone(), json!({ "id": id, "type": kind, kind: inner }))
        })
    }

    fn whole_message(&self) -> Value {
        let calls = match self.whole_calls().next() {
            None => json!({}),
            Some(only) if self.is_legacy => json!({ "function_call": only.get("function") }),
            Some(_) => json!({ "tool_calls": self.whole_calls().collect::<Value>() }),
        };
        overlaid(overlaid(self.message.clone(), json!({ "role": "assistant" })), calls)
    }

    fn last_piece(&self, mut piece: Reply) -> StreamEvent {
        let (envelope, has_refused) =
            (json!({ "usage": self.envelope.get("usage") }), !text_at(&self.message, "/refusal").is_empty());
        piece.append(Reply {
            calls: self.whole_calls().map(|call| read_call(&call)).collect(),
            done_reason: if has_refused { Reply::REFUSAL.into() } else { self.reason.clone() },
            prompt_tokens: tokens(&envelope, "prompt_tokens"),
            reply_tokens: tokens(&envelope, "completion_tokens"),
            original: unknown_fields(&self.whole_message()),
            ..Reply::default()
        });
        StreamEvent::Piece { piece, is_last: true }
    }
}

pub(super) fn finish_reason(reply: &Reply) -> &'static str {
    match reply.calls.is_empty() {
        _ if reply.is_cut() => "length",
        true => "stop",
        false => "tool_calls",
    }
}

/// Writes a whole reply, as a completion or as the one chunk of a stream.
pub(super) fn write(reply: &Reply, header: Option<ReplyHeader<'_>>) -> Value {
    let call = |(index, ToolCall { id, function }): (usize, &ToolCall)| {
        let arguments = function.unreadable().map_or_else(|| compact(&function.arguments), str::to_owned);
        json!({ "index": index, "id": id, "type": "function", "function": { "name": function.name, "arguments": arguments } })
    };
    let others = [
        ("reasoning_content", json!(reply.thinking)),
        ("tool_calls", reply.calls.iter().enumerate().map(call).collect()),
    ];
    let reason = finish_reason(reply);
    let is_streamed = header.is_some_and(|it| it.is_streamed);
    let (object, field) = if is_streamed { ("chat.completion.chunk", "delta") } else { ("chat.completion", "message") };
    let choices = json!([{ "index": 0, field: write_fields(Role::Assistant, json!(reply.content), others), "finish_reason": reason }]);
    let usage = json!({ "prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.reply_tokens, "total_tokens": reply.tokens() });
    let Some(ReplyHeader { model, created: Timestamp(ms), .. }) = header else {
        return json!({ "choices": choices, "usage": usage });
    };
    json!({ "id": format!("chatcmpl-{ms}"), "object": object, "created": ms / 1000, "model": model, "choices": choices, "usage": usage })
}
