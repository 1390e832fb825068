//! Tells a model that declines to change something from one that only stopped short of a lookup.

use rebound_base::text::Words;

use crate::checks::ignored_results::REFUSING;
use crate::config::Effect;
use crate::trace::Run;

/// Phrases with which a reply leaves the decision to the user.
const SEEKING_CONSENT: &[&str] =
    &["confirm", "confirmation", "are you sure", "permission", "approval", "authorization", "authorisation"];
/// Ways of saying no, besides those that claim to be unable.
const UNWILLING: &[&str] = &["i will not", "i wo not", "i should not", "i must not", "not allowed", "not permitted"];
/// The first words of a message that only asks for a fact.
const ASKING_FOR_A_FACT: &[&str] = &[
    "are", "check", "did", "does", "find", "get", "has", "how", "is", "list", "look", "show", "was", "what", "when",
    "where", "which", "who", "why",
];

/// Whether `draft` declines what may be a request for a change. Such a reply stands: even a lookup that was forced in its
/// place would drop the refusal from the history, and the model might then go ahead.
pub fn declines_a_change(run: &Run, draft: &str) -> bool {
    let can_change =
        run.current_tools().iter().any(|tool| tool.metadata.effect != Effect::Reads && !tool.metadata.remembers);
    let words = Words::of(draft);
    can_change
        && (words.has_any(SEEKING_CONSENT)
            || words.has_any(UNWILLING)
            || (words.has_any(REFUSING) && !asks_for_a_fact(run.question())))
}

/// Whether a message only asks for a fact. "Can you drop it?" has a question mark too, but speaks of who should act.
fn asks_for_a_fact(message: &str) -> bool {
    let words = Words::of(message);
    words.iter().next().is_some_and(|first| ASKING_FOR_A_FACT.contains(&first))
        || (message.trim_end().ends_with('?') && !words.has_any(&["you", "we", "i", "please", "be"]))
}
