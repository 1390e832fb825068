//! Says that a link's scenario stands in for the user's own set-up, and what it holds.

use leptos::prelude::*;
use rebound_core::base::text::list;
use rebound_core::report::staging;
use rebound_core::scenario::Scenario;
use rebound_worlds::sample::catalogue;

use crate::browser::page;
use crate::state::{Page, Setup};
use crate::ui::approval;
use crate::ui::kit::{Button, bullets, code_block, fold, maybe, row, said, tag, watch};

pub fn view(setup: &'static Setup) -> AnyView {
    watch(
        move || setup.borrowed.get().map(|lab| lab.scenario),
        move |scenario| maybe(scenario.map(|scenario| banner(setup, scenario))),
    )
}

fn banner(setup: &'static Setup, scenario: Scenario) -> AnyView {
    let mut facts = vec![format!("{}, seed {}", scenario.policy.name(), scenario.seed)];
    facts.extend(staging::faults(&scenario, &catalogue()).into_iter().map(|fault| format!("Fault: {fault}")));
    facts.extend((!scenario.tools_off.is_empty()).then(|| format!("Off: {}", list(&scenario.tools_off))));
    let system = Some(scenario.system).filter(|system| system != Scenario::USUAL_SYSTEM);
    let leave = move || {
        setup.borrowed.set(None);
        page::go_to(&Page::Chat.href());
    };
    tag(
        "section",
        "borrowed",
        [
            said("h2", "", "A scenario from a link"),
            said("p", "", "Nothing runs until you send a question, and your saved settings stay as they are."),
            bullets(facts),
            maybe(system.map(|system| fold("Its system prompt", move || code_block(&system)))),
            approval::requests(setup.shelf, &scenario.own_tools),
            row([Button::new("Back to my own set-up").class("small").on_click(leave)]),
        ],
    )
}
