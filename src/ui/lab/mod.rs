//! The Lab panel.

mod defences;
mod faults;
mod share;

pub use defences::{defence_switches, limit_fields, preset_choice};
use leptos::prelude::*;

use super::cards::attribution;
use super::kit::{fold, switch, tag, when};
use crate::state::{Chat, Importer, Notices};

pub fn panel(chat: &'static Chat, importer: &'static Importer, notices: &'static Notices) -> AnyView {
    let &Chat { setup, library, .. } = chat;
    let policy = setup.scenario_binding().field(|scenario| &mut scenario.policy);
    let (switched, limited) = (policy.clone(), policy.clone());
    let defences = [
        preset_choice("Policy", policy),
        fold("Single defences", move || defence_switches(&switched)),
        fold("Limits", move || limit_fields(&limited)),
    ];
    let live = setup.settings.binding().field(|it| &mut it.live_data);
    let data = [
        switch("Live data", "Any city and currency, from public services.", live.clone()),
        when(move || live.get(), attribution),
    ];
    view! {
        <aside class="panel lab" aria-label="Faults, defences and sharing">
            {tag("div", "section", defences)}
            {faults::section(setup, library, notices.undo)}
            {tag("div", "section", data)}
            {share::section(chat, importer, notices)}
        </aside>
    }
    .into_any()
}
