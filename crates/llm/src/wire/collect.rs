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

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn the_pieces_of_a_stream_are_joined_and_think_tags_are_taken_out() {
        let ollama = "{\"message\":{\"content\":\"<think>Hm.</think>Hel\"}}\r\n\n{\"message\":{\"content\":\"lo.\"},\"done\":true}";
        let openai = concat!(
            ": ping\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"<think>Hm.</think>Hel\"}}]}\r\n\r\n",
            "data: {\"choices\":[{\"delta\":{\"content\":\"lo.\"},\"finish_reason\":\"stop\"}]}\n\n",
        );
        for (format, body) in [(WireFormat::Ollama, ollama), (WireFormat::OpenAi, openai)] {
            let reply = read_whole(format, body).unwrap();
            assert_eq!([reply.thinking, reply.content], ["Hm.", "Hello."], "{format:?}");
        }
    }

    #[test]
    fn a_body_that_is_no_whole_reply_gives_the_kind_of_its_flaw() {
        let cases = [
            (WireFormat::Ollama, "", ModelErrorKind::CutShort),
            (WireFormat::Ollama, "{\"done\":false}\n", ModelErrorKind::CutShort),
            (WireFormat::Ollama, "{\"message\":{\"con", ModelErrorKind::CutShort),
            (WireFormat::Ollama, "<html>\n", ModelErrorKind::Garbled),
            (WireFormat::Ollama, "{\"error\":\"server busy\"}\n", ModelErrorKind::Busy),
            (WireFormat::OpenAi, "data: [DONE]\n\n", ModelErrorKind::CutShort),
            (WireFormat::OpenAi, "data: <html>\n\n", ModelErrorKind::Garbled),
            (WireFormat::OpenAi, "data: {\"error\":{\"message\":\"no\",\"code\":429}}\n\n", ModelErrorKind::Busy),
            (WireFormat::OpenAi, "{\"choices\":[{\"finish_reason\":\"content_filter\"}]}", ModelErrorKind::Refused),
        ];
        for (format, body, kind) in cases {
            assert_eq!(read_whole(format, body).map_err(|error| error.kind), Err(kind), "{body}");
        }
    }
}
