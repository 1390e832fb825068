//! Reads a reply that comes as server-sent events of JSON, or as one JSON document, in any format.

use futures::{FutureExt, StreamExt, stream};
use rebound_base::json::is_too_deep;
use rebound_base::text::clip;
use serde_json::Value;

use super::{Frame, Frames, StreamEvent, as_stream, errors};
use crate::transport::{Body, Event, events};
use crate::{Block, ModelError, ModelErrorKind, Reply};

const DONE: &str = "[DONE]";
const MAX_DEPTH: usize = 60;

/// Puts one format's events together.
pub(super) trait Assembly: Default + 'static {
    /// Takes the next event, which is a JSON object and no error.
    fn take(&mut self, event: Value) -> StreamEvent;

    /// Gives the last piece if the reply is whole although no event has said so, now that no more will come.
    fn finish(&mut self) -> Option<StreamEvent> {
        None
    }

    /// Gives the response as it would be if it were not streamed.
    fn into_whole(self) -> Value;
}

/// Reads a body frame by frame.
pub(super) fn frames<A: Assembly>(body: Body) -> Frames {
    let mut assembly = A::default();
    let frame = move |event: Result<Event, _>| match event {
        Ok(Event { data, .. }) => Ok(Frame { event: take(&mut assembly, &data), size: "data: ".len() + data.len() }),
        Err(error) => assembly.finish().map(|event| Frame { event, size: 0 }).ok_or(error),
    };
    let end = Event { data: DONE.into(), ..Event::default() };
    events(body).chain(stream::iter([Ok(end)])).map(frame).boxed_local()
}

/// Joins a body whose bytes have all come.
pub(super) fn whole<A: Assembly>(body: &str) -> Value {
    let (mut assembly, mut events) = (A::default(), events(as_stream(body)));
    while let Some(Some(Ok(event))) = events.next().now_or_never() {
        take(&mut assembly, &event.data);
    }
    assembly.into_whole()
}

fn take(assembly: &mut impl Assembly, data: &str) -> StreamEvent {
    match serde_json::from_str::<Value>(data) {
        Ok(event) if event.is_object() && !is_too_deep(&event, MAX_DEPTH) => {
            error_in(&event).unwrap_or_else(|| assembly.take(event))
        }
        _ if data.trim().is_empty() => StreamEvent::Nothing,
        _ if data.trim() == DONE => {
            assembly.finish().unwrap_or_else(|| failure(ModelErrorKind::CutShort, "it ended before the reply was done"))
        }
        Err(error) if error.is_eof() => failure(ModelErrorKind::CutShort, "it ended in mid-event"),
        _ => failure(ModelErrorKind::Garbled, &clip(data, 120)),
    }
}

/// Gives the failure that this JSON reports, if any.
pub(super) fn error_in(event: &Value) -> Option<StreamEvent> {
    let status = event.pointer("/error/code").and_then(Value::as_u64).and_then(|code| code.try_into().ok());
    Some(StreamEvent::Failure(errors::classify(status.unwrap_or(200), &errors::text_in(event)?)))
}

pub(super) fn failure(kind: ModelErrorKind, detail: &str) -> StreamEvent {
    StreamEvent::Failure(ModelError::new(kind, detail))
}

/// Gives a count of tokens, or 0 if there is none.
pub(super) fn tokens(response: &Value, name: &str) -> u32 {
    response.get("usage").and_then(|usage| usage.get(name)?.as_u64()).map_or(0, |it| it.try_into().unwrap_or(u32::MAX))
}

/// The text of a reply that has been passed on piece by piece, in a format whose last event has all of it again.
#[derive(Default)]
pub(super) struct Streamed(Reply);

impl Streamed {
    /// Passes on more of the reply's text and reasoning.
    pub fn piece(&mut self, content: String, thinking: String) -> StreamEvent {
        let piece = Reply { content, thinking, ..Reply::default() };
        self.0.append(piece.clone());
        StreamEvent::Piece { piece, is_last: false }
    }

    /// Gives the last piece: whatever of these blocks has not been passed on, with the counts and the reason in `ending`.
    pub fn last_piece(&self, blocks: Vec<Block>, mut ending: Reply) -> StreamEvent {
        for block in blocks {
            ending.unread.extend(block.unread());
            match block {
                Block::Text(text) => ending.content += &text,
                Block::Thinking(text) => ending.thinking += &text,
                Block::Call(call) => ending.calls.push(call),
                _ => {}
            }
        }
        let rest = |whole: &str, seen: &str| whole.strip_prefix(seen).unwrap_or_default().to_owned();
        if ending.done_reason == Reply::REFUSAL && ending.content.is_empty() && self.0.content.is_empty() {
            return failure(ModelErrorKind::Refused, "the model declined, and gave no reason");
        }
        if ending.done_reason == "stop" && !ending.calls.is_empty() {
            ending.done_reason = "tool_calls".into();
        }
        (ending.content, ending.thinking) =
            (rest(&ending.content, &self.0.content), rest(&ending.thinking, &self.0.thinking));
        StreamEvent::Piece { piece: ending, is_last: true }
    }
}

/// Writes events as a stream. Anthropic's clients skip an event that has no `event:` line.
pub(super) fn write_events(events: impl IntoIterator<Item = Value>) -> String {
    let name = |event: &Value| event.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
    events.into_iter().map(|event| format!("event: {}\ndata: {event}\n\n", name(&event))).collect()
}
