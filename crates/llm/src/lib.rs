//! Talking to a model: a neutral [`Prompt`] goes out, a neutral reply comes back, and a [`Codec`] does the spelling.

mod invocation;
mod model;
mod prompt;
mod reply;
mod sampling;
pub mod server;
pub mod stall;
pub mod transport;
pub mod wire;

pub use invocation::{Arguments, Invocation, is_idempotency_key};
pub use model::{ModelError, ModelErrorKind, ModelSetup, WireFormat};
pub use prompt::{Message, Prompt, ToolDefinition};
pub use reply::{Reply, ToolCall};
pub use sampling::Sampling;
pub use wire::collect::read_whole;
pub use wire::{Codec, Frame, Frames, StreamEvent, codec};
