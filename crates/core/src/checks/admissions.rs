//! Tells whether an answer owns up to a failure.

use rebound_base::text::Words;

const ADMISSIONS: &[&str] = &[
    "cannot", "ca not", "can not", "could not", "unable", "not able", "failed", "error", "unavailable",
    "not available", "not found", "not find", "not known", "unknown", "not a known", "not exist", "not supported",
    "not recognized", "no such", "no data", "no information", "not have", "not done", "not possible", "unfortunately",
    "fictional", "mythical",
];

/// Whether the answer says that something could not be done or found out.
pub fn admits_a_failure(answer: &str) -> bool {
    Words::of(answer).has_any(ADMISSIONS)
}
