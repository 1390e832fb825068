//! The Lab panel.

mod defences;
mod faults;
mod health;
mod memory;
mod parameters;
mod share;
mod tool_editor;
mod tools;

pub use defences::{defence_switches, limit_fields, preset_choice};
use leptos::prelude::*;
pub use tool_editor::view as tool_editor;

use super::kit::{fold, section};
use crate::state::{Chat, Navigation, Notices};

pub fn panel(chat: &'static Chat, navigation: &'static Navigation, notices: &'static Notices) -> AnyView {
    let &Chat { setup, library, .. } = chat;
    let policy = setup.scenario_binding().field(|scenario| &mut scenario.policy);
    let limited = policy.clone();
    let defences = [
        preset_choice("Policy", policy.clone()),
        defence_switches(&policy),
        fold("Limits", move || limit_fields(&limited)),
    ];
    view! {
        <aside class="panel lab" aria-label="Faults, defences and tools">
            {faults::section(setup, library, notices.undo)}
            {section("Defences", defences)}
            {health::section(setup, library)}
            {tools::section(setup, navigation)}
            {memory::section(setup, notices)}
            {share::section(chat, navigation, notices)}
        </aside>
    }
    .into_any()
}
