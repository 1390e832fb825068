//! Shares a conversation as a file, and a scenario as a link.

use leptos::prelude::*;
use rebound_base::secrets::Masker;
use rebound_base::text::clip;
use rebound_base::versioned::damaged;
use rebound_core::config::Scenario;
use rebound_core::trace::file;
use rebound_core::wording::faults;
use rebound_demo::sample::catalogue;
use rebound_eval::export::{ExportFormat, conversation};
use rebound_eval::share_link;

use super::RunSetup;
use crate::components::{
    Binding, Button, Icon, all, bullets, copy_button, fold, hint, maybe, problem, row, select, tag, watch, when,
    when_some,
};
use crate::features::chat::Chat;
use crate::features::export::Download;
use crate::features::import::Importer;
use crate::features::notices::{Notices, Topic};
use crate::features::{export, import};
use crate::platform::window;

/// Chat programs cut links at about this length.
const LONG_LINK: usize = 8000;

/// Draws the controls for exporting, importing and making a link.
pub fn section(chat: &'static Chat, importer: &'static Importer, notices: &'static Notices) -> AnyView {
    let (history, pane) = (chat.history, chat.history.pane);
    let export = move |label, ending, media_type, form| {
        let button = Button::new(label).icon(Icon::Download).disabled(move || pane.run_count() == 0);
        let write = move |masker: &mut Masker| {
            let text = pane.read(|it| conversation(form, &history.title(), it, masker))?;
            file::FORMAT.check_size(text.len() as u64)?;
            Ok(Download { name: export::file_name(&history.title(), ending, masker), media_type, text })
        };
        export::button(button, chat.connection, Box::new(write))
    };
    let remembers = move || pane.event_count.get() > 0 && pane.read(file::contains_remembered_text);
    let more = move || {
        let limit = format!(
            "A file holds the whole conversation and opens with no model, up to {} MB. Import also takes another agent's transcript.",
            file::FORMAT.limit_mb
        );
        let buttons = [
            export("Save as Markdown", "md", "text/markdown", ExportFormat::Markdown),
            export("Export as OTLP", "spans.json", "application/json", ExportFormat::Otlp),
        ];
        tag("div", "stack", [row(buttons), hint(&limit), import::paste_box(importer)])
    };
    let parts = [
        row([
            export("Export conversation", "json", "application/json", ExportFormat::Json),
            import::button(importer, notices),
        ]),
        when(remembers, || problem("An export of this conversation contains remembered text.")),
        fold("Share a link", move || tag("div", "stack", [scenario_link(chat, notices)])),
        fold("Other formats", more),
    ];
    tag("div", "section sharing", parts)
}

/// Gives the scenario that runs the last run on screen again, if there is one.
fn scenario_on_screen(chat: &'static Chat) -> Option<Scenario> {
    let history = chat.history;
    history.pane.last_run()?;
    history.pane.read(|conversation| share_link::scenario_of(&history.title(), conversation, &catalogue()))
}

/// Gives the scenario that Send would run now. With nothing typed, the question and an unpinned seed are the last run's.
fn scenario_of_lab(chat: &'static Chat, spare_seed: u32) -> Scenario {
    let typed = chat.message.get().trim().to_owned();
    let last = chat.history.pane.last_run().filter(|_| typed.is_empty());
    let (question, seed) = last.map_or((typed, spare_seed), |run| (run.question().into(), run.start.scenario.seed));
    let scenario = Scenario { question, ..chat.setup.scenario() };
    if chat.setup.lab(|lab| lab.seed_pinned) { scenario } else { Scenario { seed, ..scenario } }
}

fn scenario_link(chat: &'static Chat, notices: &'static Notices) -> AnyView {
    let (spare_seed, source) = (RunSetup::new_seed(), Binding::new(0));
    let chosen = source.clone();
    let choice =
        move || select("Link to", vec!["The run on screen".into(), "The Lab as it is now".into()], chosen.clone());
    let shared = move || {
        scenario_on_screen(chat).filter(|_| source.get() == 0).unwrap_or_else(|| scenario_of_lab(chat, spare_seed))
    };
    // This is drawn afresh with every change, so that an address on screen is never an old one.
    let draw = move |scenario: Scenario| {
        let mut masker = export::masker(chat.connection);
        let masked = masker.value(&scenario);
        let question = match scenario.question.as_str() {
            "" => "No question".into(),
            question => format!("“{}”", clip(question, 80)),
        };
        let contents = [question].into_iter().chain(faults::contents(&scenario, &catalogue())).collect();
        let made = Binding::new(None::<String>);
        let shown = made.clone();
        let make = move || {
            let fragment = masked.as_ref().map_err(damaged).and_then(|masked| share_link::encode(masked, &catalogue()));
            let refusal =
                fragment.as_ref().err().map(|error| format!("This scenario does not fit in a link: {error}."));
            notices.set(Topic::File, refusal);
            made.set(fragment.ok().map(|fragment| window::url_with(&fragment)));
            made.get()
        };
        all([
            hint("A link holds no earlier messages, and names no model. It holds:"),
            tag("div", "hint", [bullets(contents)]),
            maybe(masker.notice("the link").map(|notice| hint(&notice))),
            copy_button("Copy a scenario link", Box::new(make)),
            when_some(move || shown.get(), address),
        ])
    };
    all([when(move || chat.history.pane.run_count() > 0, choice), watch(shared, draw)])
}

fn address(url: String) -> AnyView {
    let warning =
        (url.len() > LONG_LINK).then(|| hint("Some programs cut a link this long. An exported conversation is safer."));
    let field = view! { <input type="text" aria-label="Scenario link" readonly=true value=url /> };
    all([field.into_any(), maybe(warning)])
}
