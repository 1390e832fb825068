//! Describes a value in an answer, and what supports it.

use rebound_base::values::Mention;

use super::Source;

/// A value in an answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub mention: Mention,
    pub support: Support,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Support {
    Stated(Source),
    /// By arithmetic, of which this is an operand.
    WorkedOut(Source),
    /// It is in a result, but the answer gives it for what another call was about.
    Misplaced,
    None,
}

impl Claim {
    pub fn is_unverified(&self) -> bool {
        self.source().is_none()
    }

    pub fn source(&self) -> Option<&Source> {
        match &self.support {
            Support::Stated(source) | Support::WorkedOut(source) => Some(source),
            Support::Misplaced | Support::None => None,
        }
    }
}
