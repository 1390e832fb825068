//! Holds one module for each wire format. The page, the proxy and the importer all read and write through these.

pub mod chat_messages;
mod codec;
mod collect;
pub mod errors;
pub mod ollama;
mod openai;

pub use codec::{Codec, Frame, Frames, ReplyHeader, StreamEvent};
pub use collect::{as_stream, read_whole};

use crate::WireFormat;

impl WireFormat {
    /// Gives the reader and writer of this format.
    pub fn codec(self) -> &'static dyn Codec {
        match self {
            Self::Ollama => &ollama::Ollama,
            Self::OpenAi => &openai::OpenAi,
        }
    }
}
