//! Lists the notes that Learn from failures has kept, for the user to read and delete.

use leptos::prelude::*;
use rebound_base::text::count;
use rebound_core::defences::Defence;
use rebound_eval::tool_notes::KeptNote;

use crate::components::{self, Button, Icon, all, hint, switch, tag, text_tag, watch};
use crate::features::lab::RunSetup;
use crate::features::undo::Undo;

/// Draws that defence's switch, and its notes.
pub fn section(setup: &'static RunSetup, undo: Undo) -> AnyView {
    const DEFENCE: Defence = Defence::LearnFromFailures;
    let on = setup.scenario_binding().map(|it| it.policy.has(DEFENCE), |it, on| it.policy.set(DEFENCE, on));
    let entry = move |(position, KeptNote { world, note, times }): (usize, KeptNote)| {
        let notes = setup.tool_notes.binding().field(|tool_notes| &mut tool_notes.notes);
        let remove = Button::icon_only(Icon::Trash, &format!("Delete note {}", position + 1));
        let remove =
            remove.on_click(move || undo.remove(&notes, position, |it| format!("Deleted a note on {}.", it.note.tool)));
        let source =
            format!("From {}{}", count(times, "run"), if world.is_empty() { world } else { format!(" in {world}") });
        let parts = [
            tag("div", "", [text_tag("code", "", &note.tool), format!(": {}", note.text).into_any(), hint(&source)]),
            remove,
        ];
        tag("div", "tool", parts)
    };
    let entries = move |notes: Vec<KeptNote>| match notes.is_empty() {
        true => hint("No notes yet."),
        false => all(notes.into_iter().enumerate().map(entry)),
    };
    let listed = watch(move || setup.tool_notes.with(|tool_notes| tool_notes.notes.clone()), entries);
    components::section("Notes", [switch(DEFENCE.name(), DEFENCE.about().explanation, on), listed])
}
