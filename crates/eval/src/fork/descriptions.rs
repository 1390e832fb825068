//! A fork in words.

use rebound_base::text::clip;
use rebound_core::trace::{Edited, Fork, RunStart, Spot};

pub fn subject(edited: &Edited) -> String {
    match edited {
        Edited::Result => "the result".into(),
        Edited::Error => "the error's wording".into(),
        Edited::Reply => "the model's reply".into(),
        Edited::Description(tool) => format!("the description of {tool}"),
        Edited::System => "the system prompt".into(),
        Edited::Defence(defence) => defence.name().into(),
    }
}

/// `None` unless the run is a fork.
pub fn change(start: &RunStart) -> Option<String> {
    Some(match &start.fork.as_ref()?.edited {
        Edited::Defence(it) => format!("{} {}", it.name(), if start.scenario.policy.has(*it) { "on" } else { "off" }),
        other => format!("{} changed", subject(other)),
    })
}

pub fn origin(start: &RunStart) -> Option<String> {
    let Fork { parent, at, .. } = start.fork.as_ref()?;
    Some(format!(
        "A fork of “{}”, with {} at {}. What came before is copied.",
        clip(parent, 80),
        change(start)?,
        place(*at)
    ))
}

pub fn place(spot: Spot) -> String {
    match spot {
        Spot::Iteration(iteration) => format!("iteration {}", iteration + 1),
        Spot::Call { iteration, call } => format!("iteration {}, call {}", iteration + 1, call + 1),
    }
}
