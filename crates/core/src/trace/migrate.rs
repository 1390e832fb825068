//! Brings an event of format version 1 up to date.

use std::sync::Arc;

use super::Event;
use crate::config::{Effect, ToolCatalogue, ToolMetadata};

/// Upgrades one event. Version 1 did not record what its tools said of themselves, so the built-in ones are asked now.
pub(super) fn upgrade(event: &mut Event, built_in: &dyn ToolCatalogue) {
    match event {
        Event::RunStarted(start) => {
            let start = Arc::make_mut(start);
            start.scenario.policy.upgrade_from_version_1();
            for tool in &mut start.tools {
                // An own tool of version 1 had no state to act on.
                tool.metadata =
                    built_in.metadata(&tool.name).cloned().unwrap_or(ToolMetadata::of(&tool.name, Some(Effect::Reads)));
            }
        }
        Event::CallFinished(result) => {
            if let Some(call) = result.checked.clone() {
                result.take_fingerprint(&call, built_in);
            }
        }
        _ => {}
    }
}
