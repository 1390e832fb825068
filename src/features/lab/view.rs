//! Lays out the Lab panel.

use leptos::prelude::*;

use super::{defence_switches, faults, limit_fields, preset_choice, share};
use crate::components::{fold, switch, tag, when};
use crate::features::cards::live_data_credits;
use crate::features::import::Importer;
use crate::features::shell::App;

/// Draws the policy, the faults, the switch for live data, and the ways to share.
pub fn panel(app: &'static App, importer: &'static Importer) -> AnyView {
    let &App { chat, history, notices, setup, .. } = app;
    let policy = setup.scenario_binding().field(|scenario| &mut scenario.policy);
    let (switched, limited) = (policy.clone(), policy.clone());
    let defences = [
        preset_choice("Policy", policy),
        fold("Single defences", move || defence_switches(&switched, &[])),
        fold("Limits", move || limit_fields(&limited)),
    ];
    let live = setup.settings.binding().field(|it| &mut it.live_data);
    let data = [
        switch("Live data", "Any city and currency, from public services.", live.clone()),
        when(move || live.get(), live_data_credits),
    ];
    view! {
        <aside class="panel lab" aria-label="Faults, defences and sharing">
            {tag("div", "section", defences)}
            {faults::section(setup, history, notices.undo)}
            {tag("div", "section", data)}
            {share::section(chat, importer, notices)}
        </aside>
    }
    .into_any()
}
