//! Tells from the words of a failure whether it may pass, and whether its tool may have acted.

use rebound_base::text::{Words, clip, name_words};

use crate::config::Effect;
use crate::trace::FailureKind;

/// Each kind with its phrases and its HTTP statuses. The first row that fits counts, so those that leave a write in
/// doubt come before those that would let it be retried.
const KINDS: [(FailureKind, &[&str], &[&str]); 7] = [
    (FailureKind::TimedOut, &["timed out", "timeout", "time out", "etimedout", "deadline exceeded"], &["408", "504"]),
    (
        FailureKind::Broken,
        &["connection reset", "connection closed", "econnreset", "socket hang up", "broken pipe", "bad gateway"],
        &["502"],
    ),
    (
        FailureKind::RateLimited,
        &["rate limit", "rate limited", "ratelimit", "too many requests", "throttled"],
        &["429"],
    ),
    (
        FailureKind::Unavailable,
        &[
            "service unavailable", "service is unavailable", "temporarily", "connection refused", "econnrefused",
            "overloaded",
        ],
        &["503", "529"],
    ),
    (
        FailureKind::BadInput,
        &["validation error", "validation errors", "fix the errors", "invalid arguments"],
        &["422"],
    ),
    (
        FailureKind::Declined,
        &["not found", "no such", "denied", "declined", "insufficient", "invalid", "not allowed", "already"],
        &[],
    ),
    (
        FailureKind::Unexpected,
        &["internal server error", "internal error", "traceback", "unexpected error", "an error occurred", "crashed"],
        &["500"],
    ),
];
/// A number after one of these words is a status, and not an amount.
const BEFORE_A_STATUS: &[&str] = &["status", "code", "http"];
/// With these, an error says that some of the work was done.
const PARTLY_DONE: &[&str] = &["but", "partial", "partially", "succeeded", "successfully"];
const WORK_DONE: &[&str] = &[
    "was made", "was sent", "was created", "was charged", "was saved", "went through", "partial", "partially",
    "succeeded",
];

/// Gives the kind of failure that this text of an error describes. Where it says nothing more, the tool has declined.
pub fn kind_of(error: &str, effect: Effect) -> FailureKind {
    let opening = clip(error.trim_start(), 400);
    // Names in code are split too, so that `ReadTimeout` has the word "timeout".
    let words = Words::of(&opening.split_whitespace().flat_map(name_words).collect::<Vec<_>>().join(" "));
    let has_status = |status: &&str| {
        words.iter().next() == Some(status) || BEFORE_A_STATUS.iter().any(|word| words.has(&format!("{word} {status}")))
    };
    let row = KINDS.iter().find(|(_, phrases, statuses)| words.has_any(phrases) || statuses.iter().any(has_status));
    let by_ending = error.trim_end().ends_with("Fix the errors and try again.").then_some(FailureKind::BadInput);
    match row.map(|(kind, ..)| *kind).or(by_ending).unwrap_or(FailureKind::Declined) {
        kind if kind.leaves_doubt() => kind,
        _ if effect.may_write() && words.has_any(PARTLY_DONE) && words.has_any(WORK_DONE) => FailureKind::Unexpected,
        kind => kind,
    }
}
