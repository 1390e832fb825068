//! Says in words what a fork changed, and where.

use rebound_base::text::clip;
use rebound_core::trace::{Fork, ForkEdit, RunStart, StepIndex};

/// Names the thing that an edit changes, such as "the system prompt".
pub fn subject(edited: &ForkEdit) -> String {
    match edited {
        ForkEdit::Result => "the result".into(),
        ForkEdit::Error => "the error's wording".into(),
        ForkEdit::Reply => "the model's reply".into(),
        ForkEdit::Description(tool) => format!("the description of {tool}"),
        ForkEdit::System => "the system prompt".into(),
        ForkEdit::Defence(defence) => defence.name().into(),
    }
}

/// Says what a fork changed, such as "the result changed" or "Return errors off". It gives `None` for a run that is
/// no fork.
pub fn change(start: &RunStart) -> Option<String> {
    Some(match &start.fork.as_ref()?.edited {
        ForkEdit::Defence(it) => format!("{} {}", it.name(), if start.scenario.policy.has(*it) { "on" } else { "off" }),
        other => format!("{} changed", subject(other)),
    })
}

/// Says which conversation a fork comes from, and what was changed where. It gives `None` for a run that is no fork.
pub fn origin(start: &RunStart) -> Option<String> {
    let Fork { parent, at, .. } = start.fork.as_ref()?;
    let (parent, change, place) = (clip(parent, 80), change(start)?, place(*at));
    Some(format!("A fork of “{parent}”, with {change} at {place}. What came before is copied."))
}

/// Names a step as the user counts it, such as "iteration 2, call 1".
pub fn place(step_index: StepIndex) -> String {
    match step_index {
        StepIndex::Iteration(iteration) => format!("iteration {}", iteration + 1),
        StepIndex::Call { iteration, call } => format!("iteration {}, call {}", iteration + 1, call + 1),
    }
}
