//! What the agent remembers, for the user to read, change and delete.

use leptos::ev::Event;
use leptos::prelude::*;
use rebound_worlds::memory;
use rebound_worlds::memory::{LONGEST_ENTRY, MOST_ENTRIES};

use crate::state::{Binding, Notices, Setup};
use crate::ui::kit;
use crate::ui::kit::{Button, Icon, each, switch, tag, text};

pub fn section(setup: &'static Setup, notices: &'static Notices) -> AnyView {
    let entries = setup.memory.binding().field(|memory| &mut memory.entries);
    let number = move || setup.memory.with(|memory| memory.entries.len());
    let explanation = "The agent gets remember and forget tools. What it saves stays in this browser.";
    kit::section(
        "Memory",
        [
            switch("Memory", explanation, setup.settings.binding().field(|settings| &mut settings.memory)),
            each(number, move |position| entry(notices, entries.clone(), position)),
            tag("p", "hint", [text(move || format!("{} of {MOST_ENTRIES} facts remembered.", number()))]),
        ],
    )
}

fn entry(notices: &'static Notices, entries: Binding<Vec<String>>, position: usize) -> AnyView {
    let fact = entries.item(position, String::new());
    let shown = fact.clone();
    let edited = move |event: Event| match memory::entry(&event_target_value(&event)) {
        Ok(line) => fact.set(line),
        Err(cause) => {
            notices.tell(format!("That fact was left as it was: {cause}"));
            fact.update(|_| ());
        }
    };
    let label = format!("Remembered fact {}", position + 1);
    let area = view! { <textarea aria-label=label rows="2" maxlength=LONGEST_ENTRY.to_string() prop:value=move || shown.get() on:change=edited /> };
    tag(
        "div",
        "fact",
        [
            area.into_any(),
            Button::icon_only(Icon::Trash, &format!("Delete fact {}", position + 1))
                .on_click(move || entries.remove(position)),
        ],
    )
}
