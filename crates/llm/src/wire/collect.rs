//! Reads a reply whose bytes have all come.

use futures::{FutureExt, StreamExt};
use serde_json::Value;

use super::StreamEvent;
use crate::transport::{Body, Response};
use crate::{ModelError, ModelErrorKind, Reply, WireFormat};

/// Gives a whole body as a stream that a codec can read. A reply that was not streamed may be indented over many lines.
pub fn as_stream(body: &str) -> Body {
    Response::whole(200, serde_json::from_str::<Value>(body).map_or_else(|_| body.into(), |it| format!("{it}\n"))).body
}

/// Reads the body of a response whose status is 200, streamed or not.
pub fn read_whole(format: WireFormat, body: &str) -> Result<Reply, ModelError> {
    let (mut frames, mut reply) = (format.codec().read_reply(as_stream(body)), Reply::default());
    while let Some(Some(Ok(frame))) = frames.next().now_or_never() {
        match frame.event {
            StreamEvent::Piece { piece, is_last } => {
                reply.append(piece);
                if is_last {
                    reply.separate_thinking();
                    return Ok(reply);
                }
            }
            StreamEvent::Nothing => {}
            StreamEvent::Failure(error) => return Err(error),
        }
    }
    Err(ModelError::new(ModelErrorKind::CutShort, "it ended before the reply was done"))
}
