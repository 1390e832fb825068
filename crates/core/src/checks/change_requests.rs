//! Tells whether the user may have asked for a change. Whatever is not plainly a question of fact may be such a request.

use rebound_base::text::Words;

use crate::config::Effect;
use crate::trace::Run;

/// The first words of a message that only asks for a fact.
const ASKING_FOR_A_FACT: &[&str] = &[
    "are", "check", "did", "does", "find", "get", "has", "how", "is", "list", "look", "show", "was", "what", "when",
    "where", "which", "who", "why",
];

/// Whether any of the run's tools can change something, apart from the agent's own memory.
pub fn can_change(run: &Run) -> bool {
    run.current_tools().iter().any(|tool| tool.metadata.effect != Effect::Reads && !tool.metadata.remembers)
}

/// Whether the user may have asked for a change that has not been made, and that a tool could still make.
pub fn may_be_open(run: &Run) -> bool {
    can_change(run) && run.side_effects().next().is_none() && !asks_for_a_fact(run.question())
}

/// Whether a message only asks for a fact. "Can you drop it?" has a question mark too, but speaks of who should act.
pub fn asks_for_a_fact(message: &str) -> bool {
    let words = Words::of(message);
    words.iter().next().is_some_and(|first| ASKING_FOR_A_FACT.contains(&first))
        || (message.trim_end().ends_with('?') && !words.has_any(&["you", "we", "i", "please", "be"]))
}
