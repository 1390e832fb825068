//! Says that a link's scenario stands in for the user's own set-up, and what it holds.

use leptos::prelude::*;
use rebound_core::base::text::list;
use rebound_core::report::staging;
use rebound_core::scenario::Scenario;
use rebound_worlds::sample::catalogue;

use crate::browser::page;
use crate::state::{App, Page};
use crate::ui::kit::{Button, bullets, code_block, fold, maybe, row, said, tag, watch};
use crate::ui::{approval, route};

pub fn view(app: App) -> AnyView {
    watch(
        move || app.borrowed.get().map(|lab| lab.scenario),
        move |scenario| maybe(scenario.map(|scenario| banner(app, scenario))),
    )
}

fn banner(app: App, scenario: Scenario) -> AnyView {
    let mut facts = vec![format!("{}, seed {}", scenario.policy.name(), scenario.seed)];
    facts.extend(staging::faults(&scenario, &catalogue()).into_iter().map(|fault| format!("Fault: {fault}")));
    facts.extend((!scenario.tools_off.is_empty()).then(|| format!("Off: {}", list(&scenario.tools_off))));
    let system = Some(scenario.system).filter(|system| system != Scenario::USUAL_SYSTEM);
    let leave = move || {
        app.borrowed.set(None);
        page::go_to(&route::href(Page::Chat));
    };
    tag(
        "section",
        "borrowed",
        [
            said("h2", "", "A scenario from a link"),
            said("p", "", "Nothing runs until you send a question, and your saved settings stay as they are."),
            bullets(facts),
            maybe(system.map(|system| fold("Its system prompt", move || code_block(&system)))),
            approval::requests(app, &scenario.own_tools),
            row([Button::new("Back to my own set-up").class("small").on_click(leave)]),
        ],
    )
}
