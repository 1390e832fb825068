//! Tells a model that declines to change something from one that only stopped short of a lookup.

use rebound_base::text::Words;

use crate::checks::change_requests::{asks_for_a_fact, can_change};
use crate::checks::ignored_results::REFUSING;
use crate::trace::Run;

/// Phrases with which a reply leaves the decision to the user.
const SEEKING_CONSENT: &[&str] =
    &["confirm", "confirmation", "are you sure", "permission", "approval", "authorization", "authorisation"];
/// Ways of saying no, besides those that claim to be unable.
const UNWILLING: &[&str] = &["i will not", "i wo not", "i should not", "i must not", "not allowed", "not permitted"];

/// Whether `draft` declines what may be a request for a change. Such a reply stands: even a lookup that was forced in its
/// place would drop the refusal from the history, and the model might then go ahead.
pub fn declines_a_change(run: &Run, draft: &str) -> bool {
    let words = Words::of(draft);
    can_change(run)
        && (words.has_any(SEEKING_CONSENT)
            || words.has_any(UNWILLING)
            || (words.has_any(REFUSING) && !asks_for_a_fact(run.question())))
}
