//! Reads server-sent events, as model servers and MCP servers stream them.

pub use eventsource_stream::Event;
use eventsource_stream::{EventStreamError, Eventsource};
use futures::future::ready;
use futures::stream::LocalBoxStream;
use futures::{StreamExt, TryStreamExt, stream};

use super::{Body, TransportError, lines};

/// The parser keeps an event until it ends, so an endless one must be cut off before it.
const MAX_LINES_IN_AN_EVENT: usize = 10_000;
const MAX_EVENT_LENGTH: usize = 32 << 20;

/// Gives each event. A line of plain JSON counts as one too, since servers answer that way when they do not
/// stream.
pub fn events(body: Body) -> LocalBoxStream<'static, Result<Event, TransportError>> {
    let (mut waiting_lines, mut waiting_bytes, mut has_data) = (0, 0, false);
    let bounded = move |line: String| {
        let line = if line.starts_with('{') { format!("data: {line}\n\n") } else { line };
        has_data |= line.starts_with("data");
        (waiting_lines, waiting_bytes) = (waiting_lines + 1, waiting_bytes + line.len());
        if has_data && (line.trim().is_empty() || line.ends_with("\n\n")) {
            (waiting_lines, waiting_bytes, has_data) = (0, 0, false);
        }
        let is_endless = waiting_lines > MAX_LINES_IN_AN_EVENT || waiting_bytes > MAX_EVENT_LENGTH;
        ready(if is_endless { Err(TransportError("the stream goes on without an event".into())) } else { Ok(line) })
    };
    // Some servers leave out the blank line after their last event.
    let closed = lines(body).and_then(bounded).chain(stream::iter([Ok("\n\n".to_owned())]));
    let plain_error = |error| match error {
        EventStreamError::Transport(error) => error,
        other => TransportError(other.to_string()),
    };
    closed.eventsource().map_err(plain_error).boxed_local()
}
