//! Defines what every wire format can do.

use futures::stream::LocalBoxStream;
use rebound_base::time::Timestamp;

use crate::transport::{Body, Request, Response, TransportError};
use crate::{ModelError, ModelSetup, Prompt, Reply};

/// Reads and writes one wire format in both directions, since the proxy and the demo model play the server's part.
pub trait Codec {
    /// Writes the request that asks `model` for a reply to `prompt`.
    fn write_request(&self, model: &ModelSetup, prompt: &Prompt) -> Request;

    /// Reads a request's body, or gives `None` unless it holds a list of messages.
    fn read_request(&self, body: &str) -> Option<Prompt>;

    /// Reads the body of a response whose status is 200, piece by piece.
    fn read_reply(&self, body: Body) -> Frames;

    /// Writes a whole reply in one piece. With a header, it has every field that a strict client wants.
    fn write_reply(&self, reply: &Reply, header: Option<ReplyHeader<'_>>) -> String;

    /// Gives the media type of a streamed reply.
    fn stream_type(&self) -> &'static str;

    /// Writes a refusal with this HTTP status.
    fn write_error(&self, status: u16, reason: &str) -> Response;

    /// Gives the request that this server needs after such an error, before it can be asked again.
    fn reset_after(&self, _model: &ModelSetup, _error: &ModelError) -> Option<Request> {
        None
    }
}

/// What a written reply says besides the model's words.
#[derive(Clone, Copy)]
pub struct ReplyHeader<'a> {
    /// The name of the model.
    pub model: &'a str,
    /// When the reply was made.
    pub created: Timestamp,
    /// Whether the client asked for a stream.
    pub is_streamed: bool,
}

/// The frames of one reply, as they arrive.
pub type Frames = LocalBoxStream<'static, Result<Frame, TransportError>>;

/// One line or event of a reply's stream.
pub struct Frame {
    /// How many bytes it took up.
    pub size: usize,
    /// What it says.
    pub event: StreamEvent,
}

/// What one frame says.
pub enum StreamEvent {
    /// The reply goes on.
    Piece {
        /// The text and the calls that are new.
        piece: Reply,
        /// Whether the reply is now whole.
        is_last: bool,
    },
    /// The frame only keeps the connection open.
    Nothing,
    /// The reply has failed.
    Failure(ModelError),
}
