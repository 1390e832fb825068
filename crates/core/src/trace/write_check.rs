//! Defines what a write's declared check can find.

use rebound_llm::Invocation;
use serde::{Deserialize, Serialize};

/// One use of the lookup that a write's tool declares. The model neither makes it nor sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRecord {
    /// The lookup, as it was called.
    pub lookup: Invocation,
    /// What came of it.
    pub finding: CheckResult,
}

/// What a check has found. A value is what stood at the place that the write changes, as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckResult {
    /// This is the value before the write, to compare with later. It is `None` if the result had nothing at that place.
    Before(Option<String>),
    /// The value has changed to this one, so the write has happened.
    Happened(String),
    /// The value is as it was, so the write has not happened.
    NotHappened,
    /// The check could not tell, for this reason.
    Unknown(String),
}
