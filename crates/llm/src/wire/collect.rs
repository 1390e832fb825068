//! A reply whose bytes have all come.

use futures::{FutureExt, StreamExt};
use serde_json::Value;

use super::{StreamEvent, codec};
use crate::transport::Response;
use crate::{ModelError, ModelErrorKind, Reply, WireFormat};

/// From the body of a response whose status is 200, streamed or not.
pub fn read_whole(format: WireFormat, body: &str) -> Result<Reply, ModelError> {
    // A reply that is not streamed may be indented over many lines.
    let text = serde_json::from_str::<Value>(body).map_or_else(|_| body.into(), |whole| format!("{whole}\n"));
    let mut frames = codec(format).read_frames(Response::whole(200, text).body);
    let mut reply = Reply::default();
    while let Some(Some(Ok(frame))) = frames.next().now_or_never() {
        match frame.meaning {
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
