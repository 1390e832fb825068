//! What an empty chat offers: example questions, and recordings of a real model.

use leptos::prelude::*;
use rebound_core::trace::{Origin, file};
use rebound_worlds::sample::catalogue;
use rebound_worlds::shipped::{RECORDINGS, Recording};

use crate::state::{Chat, Connection, Notices, Presenter, Topic};
use crate::ui::kit::{Button, Icon, all, hint, live, maybe, said, tag};

/// The question, what it shows, and whether it turns the outage on.
const EXAMPLES: [(&str, &str, bool); 4] = [
    (
        "What's the weather in London, Tokyo, and Atlantis right now? And convert 50 GBP to JPY.",
        "One call fails, and the rest carry on",
        false,
    ),
    ("What's the local time in London and Paris?", "Turns the outage on. Only London is cached", true),
    ("How many people live in Sao Paolo?", "A misspelt name, one slip from a real one", false),
    ("Convert 75 USD to XYZ.", "No such currency: will it say so?", false),
];

pub fn intro(connection: &'static Connection) -> AnyView {
    let way_back = move || {
        let real = connection
            .models()
            .into_iter()
            .find(|model| !model.demo)
            .filter(|_| connection.settings.with(|it| it.demo));
        let switch = Button::new("Ollama is ready: use a real model").class("small");
        maybe(real.map(|_| switch.on_click(move || connection.settings.update(|settings| settings.demo = false))))
    };
    tag(
        "div",
        "intro",
        [
            said("h2", "", "Watch an agent recover"),
            said(
                "p",
                "",
                "Ask a question, break a tool, and see each call, each error and what the model does about it.",
            ),
            live(way_back),
        ],
    )
}

pub fn examples(chat: &'static Chat, presenter: &'static Presenter, notices: &'static Notices) -> AnyView {
    let example = |(question, shows, outage): (&'static str, &str, bool)| {
        let ask = move || {
            if outage {
                chat.setup.edit_lab(|lab| lab.scenario.outage.on = true);
            }
            chat.ask(question.into(), Origin::Asked);
        };
        tag("li", "", [Button::new(question).class("example").on_click(ask), hint(shows)])
    };
    let recording = |recording: &'static Recording| {
        let button = Button::new(recording.title).icon(Icon::Play).class("small");
        button.on_click(move || match file::read(recording.file, &catalogue()) {
            Ok((title, conversation)) => presenter.play(title, conversation),
            Err(error) => notices.tell(Topic::File, format!("The recording could not be opened: {error}.")),
        })
    };
    let recordings = [
        hint(&format!("Or step through a recording of a real model, {}:", Recording::MODEL)),
        tag("div", "row", RECORDINGS.each_ref().map(recording)),
    ];
    all([tag("ul", "examples", EXAMPLES.map(example)), tag("div", "recordings", recordings)])
}
