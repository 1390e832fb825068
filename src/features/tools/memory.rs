//! Shows what the agent remembers, for the user to read, change and delete.

use leptos::ev::{Event, FocusEvent};
use leptos::html::Textarea;
use leptos::prelude::*;
use rebound_base::text::clip;
use rebound_core::config::{ToolCatalogue, ToolSpec};
use rebound_demo::memory::{self, MAX_ENTRIES, MAX_ENTRY_LENGTH};
use rebound_demo::sample::catalogue;
use web_sys::HtmlTextAreaElement;

use super::tool_row::{ToolRow, tool_switch};
use crate::components::{self, Binding, Button, Icon, LiveEdit, all, each, switch, tag, text, when};
use crate::features::chat::Chat;
use crate::features::notices::{Notices, Topic};

/// Draws the Memory switch, the memory tools, and the remembered facts.
pub fn section(chat: &'static Chat, notices: &'static Notices) -> AnyView {
    let setup = chat.setup;
    let tools = move || {
        let line = |ToolSpec { name, description, metadata, .. }: &ToolSpec| {
            ToolRow { name, description, metadata, on: tool_switch(setup, name), extra: None }.view(chat)
        };
        all(catalogue().specs().iter().filter(|spec| spec.metadata.remembers).map(line))
    };
    let entries = setup.memory.binding().field(|memory| &mut memory.entries);
    let number = move || setup.memory.with(|memory| memory.entries.len());
    let explanation = "The agent gets remember and forget tools. What it saves stays in this browser.";
    let parts = [
        switch("Memory", explanation, setup.settings.binding().field(|settings| &mut settings.memory)),
        when(move || setup.settings.with(|settings| settings.memory), tools),
        each(number, move |position| entry(notices, entries.clone(), position)),
        tag("p", "hint", [text(move || format!("{} of {MAX_ENTRIES} facts remembered.", number()))]),
    ];
    components::section("Memory", parts)
}

fn entry(notices: &'static Notices, entries: Binding<Vec<String>>, position: usize) -> AnyView {
    let remove = Button::icon_only(Icon::Trash, &format!("Delete fact {}", position + 1));
    let area = editor(notices, entries.item(position, String::new()), position);
    let message = |fact: &String| format!("Deleted the fact “{}”.", clip(fact, 40));
    tag("div", "fact", [area, remove.on_click(move || notices.undo.remove(&entries, position, message))])
}

/// Draws the field of one fact. Each keystroke that leaves a valid fact is saved. While the text is no valid fact, the
/// one from before the edit is.
fn editor(notices: &'static Notices, fact: Binding<String>, position: usize) -> AnyView {
    let (node, edit) = (NodeRef::<Textarea>::new(), LiveEdit::new(fact.clone()));
    let (shown, watched, on_input) = (fact.clone(), edit.clone(), edit.clone());
    Effect::new(move || {
        let (area, saved) = (node.get(), shown.get());
        // Writing back what the user's own typing saved would eat a space, or refill a field that was just emptied.
        area.filter(|_| !watched.has_saved(&saved)).inspect(|area| area.set_value(&saved));
    });
    let typed = move |event: Event| {
        on_input.typed(memory::entry(&event_target_value(&event)).inspect(|_| notices.clear(Topic::Memory)).ok());
    };
    let left = move |event: FocusEvent| {
        edit.end();
        if let Err(cause) = memory::entry(&event_target_value(&event)) {
            notices.tell(Topic::Memory, format!("That fact was left as it was: {cause}"));
            event_target::<HtmlTextAreaElement>(&event).set_value(&untrack(|| fact.get()));
        }
    };
    let (label, longest) = (format!("Remembered fact {}", position + 1), MAX_ENTRY_LENGTH.to_string());
    view! { <textarea aria-label=label rows="2" maxlength=longest node_ref=node on:input=typed on:blur=left /> }
        .into_any()
}
