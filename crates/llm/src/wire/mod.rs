//! The seam between the agent and a server's wire format.

pub(crate) mod collect;
pub mod errors;
pub mod ollama;
pub mod openai;

use futures::stream::LocalBoxStream;
use ollama::Ollama;
use openai::OpenAi;

use crate::transport::{Body, Request, TransportError};
use crate::{ModelError, ModelSetup, Prompt, Reply, WireFormat};

/// One wire format, in both directions: the demo model and the staged faults play the server's part.
pub trait Codec {
    fn write_request(&self, model: &ModelSetup, prompt: &Prompt) -> Request;

    /// `None` unless the request asks the model for a reply.
    fn read_request(&self, request: &Request) -> Option<Prompt>;

    /// The body of a response whose status is 200.
    fn read_frames(&self, body: Body) -> Frames;

    fn write_piece(&self, piece: &Reply, is_last: bool) -> String;

    /// As one JSON document, the way that it would come if it were not streamed.
    fn write_whole(&self, reply: &Reply) -> String;

    /// For any other status.
    fn read_error(&self, status: u16, body: &str) -> ModelError;

    fn write_error(&self, reason: &str) -> String;

    /// What this server must be sent after such an error, before it can be asked again.
    fn reset_after(&self, model: &ModelSetup, error: &ModelError) -> Option<Request>;
}

pub type Frames = LocalBoxStream<'static, Result<Frame, TransportError>>;

/// One unit of a reply's stream.
pub struct Frame {
    /// As it arrived, for passing on unchanged.
    pub raw: String,
    pub meaning: StreamEvent,
}

pub enum StreamEvent {
    Piece { piece: Reply, is_last: bool },
    Nothing,
    Failure(ModelError),
}

pub fn codec(format: WireFormat) -> &'static dyn Codec {
    match format {
        WireFormat::Ollama => &Ollama,
        WireFormat::OpenAi => &OpenAi,
    }
}
