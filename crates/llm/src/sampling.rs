//! Defines how the user wants a model to be run, before it is known what the model can do.

use std::ops::RangeInclusive;

/// The settings that the user asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// The sampling temperature.
    pub temperature: f64,
    /// Whether the model should think before it replies, if it can.
    pub think: bool,
    /// The size of the context window.
    pub context_tokens: u32,
    /// The most tokens that a reply may have.
    pub reply_tokens: u32,
}

impl Sampling {
    /// The settings that hold until the user changes them.
    pub const USUAL: Self = Self { temperature: 0.7, think: true, context_tokens: 8192, reply_tokens: 2048 };
    /// The values that `temperature` may have.
    pub const TEMPERATURE: RangeInclusive<f64> = 0.0..=2.0;
    /// The values that `context_tokens` may have.
    pub const CONTEXT_TOKENS: RangeInclusive<u32> = 256..=1_048_576;
    /// The values that `reply_tokens` may have.
    pub const REPLY_TOKENS: RangeInclusive<u32> = 16..=131_072;
}
