//! Reads and writes a completion. Text is passed on as it comes, and calls once the reply is whole.

use futures::{StreamExt, stream};
use rebound_base::json::{array_at, text_at};
use rebound_base::text::clip;
use rebound_base::time::Timestamp;
use rebound_base::versioned::compact;
use serde_json::{Value, json};

use crate::transport::{Body, events};
use crate::wire::chat_messages::write_fields;
use crate::wire::{Frame, Frames, ReplyHeader, StreamEvent, errors};
use crate::{Invocation, ModelError, ModelErrorKind, Reply, Role, ToolCall};

const DONE: &str = "[DONE]";
/// More than any reply may hold, so that the reply is refused for it.
const MAX_CALLS: usize = 200;

#[derive(Default)]
struct Fragments {
    id: String,
    index: Option<u64>,
    name: String,
    arguments: String,
}

#[derive(Default)]
struct Assembly {
    calls: Vec<Fragments>,
    /// The finish reason and the counts.
    last: Reply,
}

/// Reads a stream of events. A reply is whole once it has a finish reason. `[DONE]` also follows an error, and the counts come after the reason.
pub(super) fn read(body: Body) -> Frames {
    let mut assembly = Assembly::default();
    let frame = move |event: Result<String, _>| match event {
        Ok(data) => Ok(Frame { event: assembly.take(&data), size: "data: ".len() + data.len() }),
        Err(_) if assembly.is_finished() => Ok(Frame { event: assembly.take(DONE), size: 0 }),
        Err(error) => Err(error),
    };
    events(body).chain(stream::iter([Ok(DONE.to_owned())])).map(frame).boxed_local()
}

impl Assembly {
    fn is_finished(&self) -> bool {
        !self.last.done_reason.is_empty()
    }

    fn take(&mut self, data: &str) -> StreamEvent {
        let failure = |kind, detail: &str| StreamEvent::Failure(ModelError::new(kind, detail));
        let chunk = match serde_json::from_str::<Value>(data) {
            Ok(chunk) if chunk.is_object() => chunk,
            _ if data.trim().is_empty() => return StreamEvent::Nothing,
            _ if data.trim() == DONE && self.is_finished() => return self.end(Reply::default()),
            _ if data.trim() == DONE => return failure(ModelErrorKind::CutShort, "it ended before the reply was done"),
            Err(error) if error.is_eof() => return failure(ModelErrorKind::CutShort, "it ended in mid-event"),
            _ => return failure(ModelErrorKind::Garbled, &clip(data, 120)),
        };
        if let Some(reason) = errors::text_in(&chunk) {
            let status = chunk.pointer("/error/code").and_then(Value::as_u64).and_then(|code| code.try_into().ok());
            return StreamEvent::Failure(errors::classify(status.unwrap_or(200), &reason));
        }
        let piece = self.read_choice(chunk.pointer("/choices/0").unwrap_or(&Value::Null));
        let tokens = |name: &str| Some(chunk.get("usage")?.get(name)?.as_u64()?.try_into().unwrap_or(u32::MAX));
        let counts = tokens("prompt_tokens").zip(tokens("completion_tokens"));
        (self.last.prompt_tokens, self.last.reply_tokens) =
            counts.unwrap_or((self.last.prompt_tokens, self.last.reply_tokens));
        match self.last.done_reason.as_str() {
            "error" => failure(ModelErrorKind::Crashed, "the server ended the reply with an error"),
            "content_filter" => failure(ModelErrorKind::Refused, "the server's content filter ended the reply"),
            _ if (self.is_finished() && counts.is_some()) || self.calls.len() > MAX_CALLS => self.end(piece),
            _ => StreamEvent::Piece { piece, is_last: false },
        }
    }

    fn read_choice(&mut self, choice: &Value) -> Reply {
        let delta = choice.get("delta").or_else(|| choice.get("message")).unwrap_or(&Value::Null);
        array_at(delta, "tool_calls").iter().take(MAX_CALLS + 1).for_each(|fragment| self.add(fragment));
        if let Some(reason) = choice.get("finish_reason").and_then(Value::as_str).filter(|reason| !reason.is_empty()) {
            self.last.done_reason = reason.into();
        }
        let thinking = ["reasoning_content", "reasoning"].iter().find_map(|name| delta.get(name)?.as_str());
        Reply { thinking: thinking.unwrap_or_default().into(), ..Reply::saying(text_at(delta, "/content")) }
    }

    /// Servers leave out the index, give every call the same one, leave out the id, or repeat it with every fragment.
    fn add(&mut self, fragment: &Value) {
        let (id, name) = (text_at(fragment, "/id"), text_at(fragment, "/function/name"));
        let index = fragment.get("index").and_then(Value::as_u64);
        let is_its_call = |call: &Fragments| {
            (index.is_none() || call.index == index) && (id.is_empty() || call.id.is_empty() || call.id == id)
        };
        let known = self.calls.iter_mut().rfind(|call| is_its_call(call));
        let arguments = match fragment.pointer("/function/arguments") {
            None | Some(Value::Null) => String::new(),
            Some(other) => other.as_str().map_or_else(|| other.to_string(), str::to_owned),
        };
        // A name after whole arguments can only start another call.
        let is_whole = |call: &Fragments| serde_json::from_str::<serde::de::IgnoredAny>(&call.arguments).is_ok();
        let starts_another =
            |call: &Fragments| !name.is_empty() && (id.is_empty() || !arguments.is_empty()) && is_whole(call);
        match known.filter(|call| !starts_another(call)) {
            None => self.calls.push(Fragments { id, index, name, arguments }),
            Some(call) => {
                if call.name != name {
                    call.name += &name;
                }
                if call.id.is_empty() {
                    call.id = id;
                }
                call.arguments += &arguments;
            }
        }
    }

    fn end(&mut self, mut piece: Reply) -> StreamEvent {
        let whole =
            |call: Fragments| ToolCall { function: Invocation::parse(&call.name, &call.arguments), id: call.id };
        piece.append(Reply { calls: self.calls.drain(..).map(whole).collect(), ..self.last.clone() });
        StreamEvent::Piece { piece, is_last: true }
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
    let reason = match reply.calls.is_empty() {
        _ if reply.is_cut() => "length",
        true => "stop",
        false => "tool_calls",
    };
    let is_streamed = header.is_some_and(|it| it.is_streamed);
    let (object, field) = if is_streamed { ("chat.completion.chunk", "delta") } else { ("chat.completion", "message") };
    let choices = json!([{ "index": 0, field: write_fields(Role::Assistant, json!(reply.content), others), "finish_reason": reason }]);
    let usage = json!({ "prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.reply_tokens, "total_tokens": reply.tokens() });
    let Some(ReplyHeader { model, created: Timestamp(ms), .. }) = header else {
        return json!({ "choices": choices, "usage": usage });
    };
    json!({ "id": format!("chatcmpl-{ms}"), "object": object, "created": ms / 1000, "model": model, "choices": choices, "usage": usage })
}
