//! A conversation as a file, and a scenario as a link.

use leptos::prelude::*;
use rebound_core::base::text::clip;
use rebound_core::lab::link;
use rebound_core::report::{markdown, otlp, staging};
use rebound_core::scenario::Scenario;
use rebound_core::trace::{Conversation, file};
use rebound_worlds::sample::catalogue;

use crate::browser::{files, page};
use crate::state::{Binding, Chat, Importer, Notices, Setup, Topic};
use crate::ui::kit::{Button, Icon, copy_button, fold, hint, maybe, row, tag, watch, when};
use crate::ui::{importing, kit};

/// Chat programs cut links at about this length.
const LONG_LINK: usize = 8000;

pub fn section(chat: &'static Chat, importer: &'static Importer, notices: &'static Notices) -> AnyView {
    let (library, thread) = (chat.library, chat.library.chat);
    let export = move |label, name: &'static str, media_type, write: fn(&str, &Conversation) -> String| {
        let button = Button::new(label).icon(Icon::Download).disabled(move || thread.rows.with(Vec::is_empty));
        button.on_click(move || {
            let text = thread.read(|conversation| write(&library.title(), conversation));
            match file::FORMAT.check_size(text.len() as u64) {
                Ok(()) => files::save(name, media_type, &text),
                Err(error) => notices.tell(Topic::File, format!("This conversation cannot be exported: {error}.")),
            }
        })
    };
    let remembers = move || thread.length.get() > 0 && thread.read(file::contains_remembered_text);
    let more = move || {
        let limit = format!(
            "A file holds the whole conversation and opens with no model, up to {} MB. Import also takes another agent's transcript.",
            file::FORMAT.limit_mb
        );
        let buttons = [
            export("Save as Markdown", "rebound-conversation.md", "text/markdown", markdown::write),
            export("Export as OTLP", "rebound-spans.json", "application/json", |_, it| otlp::write(it)),
        ];
        tag("div", "stack", [row(buttons), hint(&limit), importing::pasting(importer)])
    };
    let parts = [
        row([
            export("Export conversation", "rebound-conversation.json", "application/json", file::write),
            importing::button(importer, notices),
        ]),
        when(remembers, || kit::problem("An export of this conversation contains remembered text.")),
        fold("Share a link", move || tag("div", "stack", [scenario_link(chat, notices)])),
        fold("Other formats", more),
    ];
    tag("div", "section sharing", parts)
}

/// The Lab as it is now. With nothing typed, the question and an unpinned seed are the last run's.
fn staged(chat: &'static Chat, spare_seed: u32) -> Scenario {
    let typed = chat.message.get().trim().to_owned();
    let last = chat.library.chat.last_run().filter(|_| typed.is_empty());
    let (question, seed) = last.map_or((typed, spare_seed), |run| (run.question().into(), run.start.scenario.seed));
    let scenario = Scenario { question, ..chat.setup.scenario() };
    if chat.setup.lab(|lab| lab.seed_pinned) { scenario } else { Scenario { seed, ..scenario } }
}

fn scenario_link(chat: &'static Chat, notices: &'static Notices) -> AnyView {
    let spare_seed = Setup::new_seed();
    // Drawn afresh with every change, so that an address on screen is never an old one.
    let draw = move |scenario: Scenario| {
        let question = match scenario.question.as_str() {
            "" => "No question".into(),
            question => format!("“{}”", clip(question, 80)),
        };
        let contents = [question].into_iter().chain(staging::contents(&scenario, &catalogue())).collect();
        let made = Binding::new(None::<String>);
        let shown = made.clone();
        let make = move || {
            let fragment = link::encode(&scenario, &catalogue());
            let refusal =
                fragment.as_ref().err().map(|error| format!("This scenario does not fit in a link: {error}."));
            notices.set(Topic::File, refusal);
            made.set(fragment.ok().map(|fragment| page::url_with(&fragment)));
            made.get()
        };
        kit::all([
            hint("A link holds no earlier messages, and names no model. It holds:"),
            tag("div", "hint", [kit::bullets(contents)]),
            copy_button("Copy a scenario link", Box::new(make)),
            watch(move || shown.get(), move |url| maybe(url.map(address))),
        ])
    };
    watch(move || staged(chat, spare_seed), draw)
}

fn address(url: String) -> AnyView {
    let warning =
        (url.len() > LONG_LINK).then(|| hint("Some programs cut a link this long. An exported conversation is safer."));
    let field = view! { <input type="text" aria-label="Scenario link" readonly=true value=url /> };
    kit::all([field.into_any(), maybe(warning)])
}
