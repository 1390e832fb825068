//! Says that a link's scenario stands in for the user's own set-up, and what it holds.

use leptos::prelude::*;
use rebound_core::config::Scenario;
use rebound_core::wording::faults;
use rebound_demo::sample::catalogue;

use crate::components::{Button, all, bullets, code_block, fold, maybe, nothing, row, tag, text_tag, watch, when};
use crate::features::chat::Chat;
use crate::features::lab::RunSetup;
use crate::features::tools::code_approval;

const SET_ASIDE: &str = "This conversation runs with your own set-up. A new chat would use the link that you opened.";

/// Draws the banner in the chat. Once there are cards to look at, it shrinks to a line, and in Present mode to what
/// still needs consent.
pub fn view(chat: &'static Chat, presenting: bool) -> AnyView {
    let (setup, pane) = (chat.setup, chat.history.pane);
    let draw = move |(scenario, has_runs): (Option<Scenario>, bool)| {
        let Some(scenario) = scenario else { return nothing() };
        let consent = code_approval::prompts(setup.tool_store, &scenario.own_tools);
        let leave = leave(setup);
        let parts = match (has_runs, presenting) {
            (true, true) => return consent,
            (true, false) => {
                vec![fold("A link's scenario is in use", move || contents(&scenario)), consent, row([leave])]
            }
            (false, _) => vec![
                text_tag("h2", "", "A scenario from a link"),
                text_tag("p", "", "Nothing runs until you send a question, and your saved settings stay as they are."),
                contents(&scenario),
                consent,
                row([leave]),
            ],
        };
        tag("section", "borrowed", parts)
    };
    let is_set_aside = move || !presenting && setup.link.is_open() && setup.link_lab.with(Option::is_none);
    all([
        watch(move || (setup.link_lab.get().map(|lab| lab.scenario), pane.run_count() > 0), draw),
        when(is_set_aside, move || note(setup, SET_ASIDE)),
    ])
}

/// Draws a shorter banner, for another page that the link bears on. `effect` says how it does.
pub fn reminder(setup: &'static RunSetup, effect: &'static str) -> AnyView {
    let words = move || note(setup, &format!("A link's scenario is in use. {effect}"));
    when(move || setup.link_lab.with(Option::is_some), words)
}

fn note(setup: &'static RunSetup, text: &str) -> AnyView {
    tag("section", "borrowed", [text_tag("p", "", text), row([leave(setup)])])
}

fn leave(setup: &'static RunSetup) -> AnyView {
    Button::new("Back to my own set-up").class("small").on_click(move || setup.link.leave())
}

fn contents(scenario: &Scenario) -> AnyView {
    let system = Some(scenario.system.clone()).filter(|system| system != Scenario::USUAL_SYSTEM);
    all([
        bullets(faults::contents(scenario, &catalogue())),
        maybe(system.map(|system| fold("Its system prompt", move || code_block(&system)))),
    ])
}
