//! Holds one module for each wire format. The page, the proxy and the importer all read and write through these.

mod anthropic;
mod assembly;
mod chat_format;
pub mod chat_messages;
mod codec;
mod collect;
pub mod errors;
pub mod ollama;
mod openai;
mod parts;
mod request_body;
pub mod responses;
pub mod server_history;

pub use codec::{Codec, Frame, Frames, ReplyHeader, StreamEvent};
pub use collect::{as_stream, read_whole};
use serde_json::Value;

use crate::{Reply, WireFormat};

impl WireFormat {
    /// Gives the reader and writer of this format.
    pub fn codec(self) -> &'static dyn Codec {
        match self {
            Self::Ollama => &ollama::Ollama,
            Self::OpenAi => &openai::OpenAi,
            Self::Responses => &responses::Responses,
            Self::Anthropic => &anthropic::Anthropic,
        }
    }

    // The page needs neither of the next two. As methods of `Codec`, they would be in its build all the same.

    /// Joins the body of a response, streamed or not, into the JSON that it would be if it were not streamed.
    pub fn whole_response(self, body: &str) -> Value {
        match self {
            Self::Ollama => ollama::whole_response(body),
            Self::OpenAi => assembly::whole::<openai::ChunkReader>(body),
            Self::Responses => assembly::whole::<responses::EventReader>(body),
            Self::Anthropic => assembly::whole::<anthropic::EventReader>(body),
        }
    }

    /// Writes a server's response again so that it says `reply`. Whatever `reply` does not speak of stays as it came.
    pub fn edit_response(self, body: &str, reply: &Reply, header: ReplyHeader<'_>) -> String {
        let whole = self.whole_response(body);
        match self {
            Self::Ollama => ollama::edit_response(whole, reply, header),
            Self::OpenAi => openai::edit_response(whole, reply, header),
            Self::Responses => responses::write_response(whole, reply, Some(header)),
            Self::Anthropic => anthropic::write_response(whole, reply, Some(header)),
        }
    }
}
