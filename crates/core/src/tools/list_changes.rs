//! Words the difference between two lists of tools, for a model that has been using the first.

use rebound_base::text::list;

use crate::config::ToolSpec;
use crate::schema::{expected, inlined};

/// The words between a tool's old name and its new one.
pub const RENAMED: &str = " is now called ";
const MAX_NAMED: usize = 10;

/// Says which tools are gone, renamed, new or take other arguments, or gives `None` if none is.
pub fn describe(before: &[ToolSpec], now: &[ToolSpec]) -> Option<String> {
    let find = |tools: &[ToolSpec], name: &str| tools.iter().position(|tool| tool.name == name);
    let mut new: Vec<&ToolSpec> = now.iter().filter(|tool| find(before, &tool.name).is_none()).collect();
    let takes = |tool: &ToolSpec| expected(&inlined(&tool.parameters));
    let mut changes = Vec::new();
    for old in before {
        let is_the_same = |tool: &&ToolSpec| tool.description == old.description && takes(tool) == takes(old);
        match (find(now, &old.name).and_then(|at| now.get(at)), new.iter().position(is_the_same)) {
            (Some(kept), _) if kept.parameters == old.parameters => {}
            (Some(kept), _) => changes.push(format!("{} now takes {}", old.name, takes(kept))),
            (None, Some(renamed)) => changes.push(format!("{}{RENAMED}{}", old.name, new.remove(renamed).name)),
            (None, None) => changes.push(format!("{} is gone", old.name)),
        }
    }
    changes.extend(new.iter().map(|tool| format!("{} is new", tool.name)));
    (!changes.is_empty()).then(|| format!("The tools have changed: {}.", list(changes.into_iter().take(MAX_NAMED))))
}
