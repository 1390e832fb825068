//! Corrects what another agent's tool was taken to do.

use std::sync::Arc;

use rebound_core::config::{Effect, ToolMetadata};
use rebound_core::trace::{Conversation, Entry, Event, SideEffect};

/// Gives a copy of the conversation in which `tool` has this effect in every run of another agent's. Such a run takes a
/// tool that changes things at its word, so each of the tool's calls that succeeded gains or loses its record of having
/// acted.
pub fn with_effect(conversation: &Conversation, tool: &str, effect: Effect) -> Option<Conversation> {
    let mut copy = Conversation::default();
    for mut entry in conversation.entries().iter().cloned() {
        let open_call = copy.open_run().filter(|run| run.is_external()).and_then(|run| run.open_call());
        let open_call = open_call.filter(|call| call.asked.name == tool);
        let lacks_a_record = effect != Effect::Reads && open_call.is_some_and(|call| call.side_effects.is_empty());
        match &mut entry.event {
            Event::RunStarted(start) => {
                for spec in Arc::make_mut(start).tools.iter_mut().filter(|spec| spec.name == tool) {
                    spec.metadata = ToolMetadata { effect, is_guessed: false, ..spec.metadata.clone() };
                }
            }
            Event::Acted(_) if open_call.is_some() && effect == Effect::Reads => continue,
            Event::CallFinished(result) if lacks_a_record && result.failure.is_none() => {
                copy.push(Entry { at: entry.at, event: Event::Acted(SideEffect::default()) }).ok()?;
            }
            _ => {}
        }
        copy.push(entry).ok()?;
    }
    Some(copy)
}
