//! What an empty chat offers: example questions, and recordings of a real model.

use leptos::prelude::*;
use rebound_core::trace::file;
use rebound_worlds::sample::catalogue;
use rebound_worlds::sample::examples::{EXAMPLES, Example};
use rebound_worlds::shipped::{RECORDINGS, Recording};

use crate::state::{Chat, Connection, Notices, Presenter, Topic};
use crate::ui::kit::{Button, Icon, all, hint, live, maybe, said, tag, text};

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
    let example = |example: &'static Example| {
        let shows = text(move || chat.setup.lab(|lab| example.shows(&lab.scenario.policy).into()));
        let button = Button::new(example.question).class("example").on_click(move || chat.ask_example(example));
        tag("li", "", [button, tag("p", "hint", [shows])])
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
    all([tag("ul", "examples", EXAMPLES.each_ref().map(example)), tag("div", "recordings", recordings)])
}
