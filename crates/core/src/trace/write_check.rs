//! What a write's declared check has found.

use rebound_llm::Invocation;
use serde::{Deserialize, Serialize};

use super::Call;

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
    /// The value before the write, to compare with later. `None` if the result had nothing at that place.
    Before(Option<String>),
    /// The value has changed to this one, so the write has happened.
    Happened(String),
    /// The value is as it was, so the write has not happened.
    NotHappened,
    /// The check could not tell, for this reason.
    Unknown(String),
}

impl Call {
    /// The value that the check found just before the write was last tried. `None` if it found none to go by.
    pub fn value_before(&self) -> Option<&Option<String>> {
        self.checks
            .iter()
            .rev()
            .find_map(|check| if let CheckResult::Before(value) = &check.finding { Some(value) } else { None })
    }

    /// The lookup that has last shown a change, unless another has been made since.
    pub fn confirming_lookup(&self) -> Option<&Invocation> {
        let last = self.checks.last().filter(|check| matches!(check.finding, CheckResult::Happened(_)))?;
        Some(&last.lookup)
    }

    /// Whether its check has shown that it happened, although no reply came.
    pub fn is_confirmed(&self) -> bool {
        self.confirming_lookup().is_some() && self.succeeded()
    }

    /// Whether its check has shown that it did not happen. A change in the state outweighs that.
    pub fn is_ruled_out(&self) -> bool {
        self.checks.last().is_some_and(|check| check.finding == CheckResult::NotHappened) && !self.changed_state()
    }
}
