//! Draws what an empty chat offers: example questions, and recordings of a real model.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::config::Example;
use rebound_demo::bundled::{self, RECORDING_TITLES};
use rebound_demo::sample::examples::{EXAMPLES, SampleQuestion};
use rebound_eval::suite::Suite;

use super::{Chat, PickedExample};
use crate::components::{Button, Icon, all, hint, live, maybe, tag, text, text_tag, watch, when};
use crate::features::lab::RunSetup;
use crate::features::lazy_loading::LazyAction;
use crate::features::model_server::Connection;
use crate::features::tools::{self, code_approval};

const UNREHEARSED: &str = "The demo model is a script that has not seen these tools, so it may call them wrongly or not at all. A real model can use any tool.";

/// Says what Rebound is for, and offers a real model if one is ready while the demo model is in use.
pub fn intro(connection: &'static Connection) -> AnyView {
    let way_back = move || {
        let is_ready = connection.models().iter().any(|model| !model.demo) && connection.settings.with(|it| it.demo);
        let switch = Button::new("A server is ready: use a real model").class("small");
        maybe(is_ready.then(|| switch.on_click(move || connection.settings.update(|settings| settings.demo = false))))
    };
    let parts = [
        text_tag("h2", "", "Watch an agent recover"),
        text_tag(
            "p",
            "",
            "Ask a question, break a tool, and see each call, each error and what the model does about it.",
        ),
        live(way_back),
    ];
    tag("div", "intro", parts)
}

/// Draws the choice of worlds, the chosen world's example questions, and the recordings.
pub fn examples(chat: &'static Chat) -> AnyView {
    let setup = chat.setup;
    let card = move |example: PickedExample, shows: AnyView| {
        let button =
            Button::new(example.question()).class("example").on_click(move || chat.ask_example(example.clone()));
        tag("li", "", [button, tag("p", "hint", [shows])])
    };
    let of_sample = move |example: &'static SampleQuestion| {
        card(PickedExample::Sample(example), text(move || setup.lab(|lab| example.shows(&lab.scenario.policy).into())))
    };
    let cards = move |suite: Option<Arc<Suite>>| match suite {
        None => tag("ul", "examples", EXAMPLES.each_ref().map(of_sample)),
        Some(suite) => {
            let cards =
                suite.world.examples.iter().map(|it| card(PickedExample::OfWorld(it.clone()), text(shows(setup, it))));
            let is_unrehearsed = bundled::suite_of(suite.world.name.trim_end_matches(" tests")).is_none()
                && !suite.world.tools.is_empty();
            all([
                when(move || is_unrehearsed && setup.settings.with(|it| it.demo), || hint(UNREHEARSED)),
                code_approval::prompts(setup.tool_store, &suite.world.tools),
                tag("ul", "examples", cards.collect::<Vec<_>>()),
            ])
        }
    };
    let recording = |(position, title): (usize, &str)| {
        Button::new(title)
            .icon(Icon::Play)
            .class("small")
            .on_click(move || LazyAction::PlayRecording(position).perform())
    };
    let recordings = [
        hint("Or step through a recording of a small real model:"),
        tag("div", "row", RECORDING_TITLES.into_iter().enumerate().map(recording).collect::<Vec<_>>()),
        hint("To see how your own agent did, drop its transcript anywhere on this page."),
    ];
    all([tools::world_choice(chat), watch(move || setup.world(), cards), tag("div", "recordings", recordings)])
}

/// Says what a world's example shows, and names its policy if that is not the Lab's.
fn shows(setup: &'static RunSetup, example: &Example) -> impl Fn() -> String + use<> {
    let example = example.clone();
    move || {
        let lab = setup.lab(|lab| lab.scenario.clone());
        let mut staged = lab.clone();
        example.staging.iter().for_each(|staging| staging.apply(&mut staged));
        match staged.policy.defences == lab.policy.defences {
            true => example.shows.clone(),
            false => format!(
                "{} It runs under {}, not the Lab's {}.",
                example.shows,
                staged.policy.name(),
                lab.policy.name()
            ),
        }
    }
}
