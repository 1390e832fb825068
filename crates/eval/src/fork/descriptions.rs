//! A fork in words.

use rebound_base::text::clip;
use rebound_core::trace::{Fork, ForkEdit, RunStart, StepIndex};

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

/// `None` unless the run is a fork.
pub fn change(start: &RunStart) -> Option<String> {
    Some(match &start.fork.as_ref()?.edited {
        ForkEdit::Defence(it) => format!("{} {}", it.name(), if start.scenario.policy.has(*it) { "on" } else { "off" }),
        other => format!("{} changed", subject(other)),
    })
}

pub fn origin(start: &RunStart) -> Option<String> {
    let Fork { parent, at, .. } = start.fork.as_ref()?;
    let (parent, change, place) = (clip(parent, 80), change(start)?, place(*at));
    Some(format!("A fork of “{parent}”, with {change} at {place}. What came before is copied."))
}

pub fn place(step_index: StepIndex) -> String {
    match step_index {
        StepIndex::Iteration(iteration) => format!("iteration {}", iteration + 1),
        StepIndex::Call { iteration, call } => format!("iteration {}, call {}", iteration + 1, call + 1),
    }
}
