//! How the user wants a model to be run, before it is known what the model can do.

use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    pub temperature: f64,
    pub think: bool,
    pub context_tokens: u32,
    pub reply_tokens: u32,
}

impl Sampling {
    pub const USUAL: Self = Self { temperature: 0.7, think: true, context_tokens: 8192, reply_tokens: 2048 };
    pub const TEMPERATURE: RangeInclusive<f64> = 0.0..=2.0;
    pub const CONTEXT_TOKENS: RangeInclusive<u32> = 256..=1_048_576;
    pub const REPLY_TOKENS: RangeInclusive<u32> = 16..=131_072;
}
