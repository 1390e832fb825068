//! Talks to model servers: a [`Prompt`] goes out, a [`Reply`] comes back, and a [`Codec`] spells both in one wire format.
//!
//! It knows nothing of agents, faults or defences, and reaches a server only through a [`transport::Transport`].
//! This crate is internal, so its items may change in any release.

mod adaptation;
mod completion;
mod delta;
mod invocation;
mod message;
mod model;
mod prompt;
mod reply;
mod sampling;
pub mod server;
mod stall;
pub mod transport;
pub mod wire;

pub use completion::Completions;
pub use invocation::{Arguments, Invocation, is_idempotency_key};
pub use message::{Block, Message, Role, ToolCall, ToolMessage, mentions_media};
pub use model::{ModelError, ModelErrorKind, ModelSetup, WireFormat};
pub use prompt::{Demand, Prompt, ToolDefinition};
pub use reply::Reply;
pub use sampling::Sampling;
pub use wire::{Codec, Frame, Frames, StreamEvent};
