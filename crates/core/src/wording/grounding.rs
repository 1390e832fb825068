//! Words what an answer and its values rest on.

use rebound_base::distinct;
use rebound_base::text::{count, list};

use crate::grounding::{Claim, Source, Support};
use crate::trace::Grounding;

const MAX_NAMED: usize = 6;

/// Gives the heading of an answer, with what it rests on if that is less than fresh results.
pub fn headline(grounding: Grounding) -> String {
    match grounding {
        Grounding::NoCalls | Grounding::Results => "answer".into(),
        Grounding::Unverified(values) => format!("answer · {values} unverified"),
        Grounding::Incomplete => "answer · lacks a result".into(),
        Grounding::Cached => "answer · from the cache".into(),
    }
}

/// Says where one value of an answer comes from.
pub fn support(support: &Support) -> String {
    let name = |source: &Source| match source {
        Source::Result { .. } => "a result",
        Source::User => "your words",
        Source::SystemPrompt => "the system prompt",
        Source::ToolDescription => "a tool's description",
    };
    match support {
        Support::Stated(source) => format!("From {}", name(source)),
        Support::WorkedOut(source) => format!("Worked out from {}", name(source)),
        Support::Misplaced => "A result has this, but for something else".into(),
        Support::None => "No source was found for this".into(),
    }
}

/// Names the values that have no source, in one sentence. It gives `None` if every value has one.
pub fn unverified(claims: &[Claim]) -> Option<String> {
    let mut values = distinct(claims.iter().filter(|claim| claim.is_unverified()).map(|claim| claim.mention.cited()));
    if values.len() > MAX_NAMED {
        let others = values.split_off(MAX_NAMED - 1);
        values.push(count(others.len(), "other"));
    }
    (!values.is_empty()).then(|| format!("Not traced to a source: {}.", list(values)))
}
