//! Describes a value in an answer, and what supports it.

use rebound_base::values::Mention;

use super::Source;

/// A value in an answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// The value, and its place in the answer.
    pub mention: Mention,
    /// What it rests on.
    pub support: Support,
}

/// What a value in an answer rests on.
#[derive(Clone, Debug, PartialEq)]
pub enum Support {
    /// This source states it.
    Stated(Source),
    /// It follows by arithmetic or conversion from a value in this source.
    WorkedOut(Source),
    /// It is in a result, but the answer gives it for what another call was about.
    Misplaced,
    /// No source was found.
    None,
}

impl Claim {
    /// Whether it has no source, or is given for the wrong thing.
    pub fn is_unverified(&self) -> bool {
        self.source().is_none()
    }

    /// Gives where it comes from, unless it is unverified.
    pub fn source(&self) -> Option<&Source> {
        match &self.support {
            Support::Stated(source) | Support::WorkedOut(source) => Some(source),
            Support::Misplaced | Support::None => None,
        }
    }
}
