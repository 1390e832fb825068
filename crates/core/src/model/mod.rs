//! Talking to a model: a neutral [`Prompt`] goes out, a neutral reply comes back, and a [`Dialect`] does the spelling.

pub mod chat;
mod dialect;
pub mod ollama;
mod pace;
mod prompt;
mod repetition;
mod sampling;

pub use dialect::{Dialect, Frame, Frames, Meaning, dialect};
pub use prompt::{Message, Prompt};
pub use repetition::Repetition;
pub use sampling::Sampling;
