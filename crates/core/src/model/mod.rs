//! Talking to a model: a neutral [`Prompt`] goes out, a neutral reply comes back, and a [`Dialect`] does the spelling.

pub mod chat;
mod dialect;
mod error;
pub mod ollama;
pub mod openai;
mod pace;
mod prompt;
pub mod reach;
mod repetition;
mod sampling;
pub mod server;
mod whole;

pub use dialect::{Dialect, Frame, Frames, Meaning, dialect};
pub use prompt::{Message, Prompt};
pub use repetition::Repetition;
pub use sampling::Sampling;
pub use whole::read_whole;
