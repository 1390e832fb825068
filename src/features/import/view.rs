//! Draws the ways in for a conversation, the choice among several, and the review of an imported run.

use std::time::Duration;

use leptos::ev::{self, DragEvent};
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::text::{count, list, thousands};
use rebound_eval::import::{self, Transcript};

use super::Importer;
use crate::components::{
    Binding, Button, after, all, bullets, error_message, file_picker, fold, hint, maybe, nothing, row, tag, text_area,
    text_field, text_tag, watch,
};
use crate::features::lazy_loading::LazyAction;
use crate::features::notices::{Notices, Topic};
use crate::features::runs::Pane;
use crate::features::storage::draft;
use crate::platform::pending_work::{self, PendingWork};

const MAX_LISTED: usize = 300;

/// Draws the button that imports a file.
pub fn button(importer: &'static Importer, notices: &'static Notices) -> AnyView {
    let take = move |file: gloo_file::File| {
        let pending = pending_work::begin(format!("opening {}", file.name()));
        spawn_local(open(vec![(file, pending)], importer, notices));
    };
    file_picker("Import conversation", Box::new(take))
}

/// Draws a fold in which a transcript can be pasted and opened.
pub fn paste_box(importer: &'static Importer) -> AnyView {
    let (text, refusal) = (draft("pasted-transcript"), Binding::new(None::<String>));
    fold("Paste a transcript", move || {
        let (text, refusal, refused) = (text.clone(), refusal.clone(), refusal.clone());
        let area = text_area("Messages or spans, as JSON", "mono", 5, text.clone());
        let open = move || {
            let (text, refusal) = (text.clone(), refusal.clone());
            spawn_local(async move {
                let opened = importer.open(&untrack(|| text.get())).await.inspect(|()| text.set(String::new()));
                refusal.set(opened.err().map(|error| format!("It could not be opened: {error}.")));
            });
        };
        all([area, row([Button::new("Open it").class("small").on_click(open)]), error_message(&refused)])
    })
}

/// Imports files that are dropped anywhere on the page. Otherwise the browser would leave the page, to show the file.
pub fn accept_dropped_files() {
    let has_files =
        |event: &DragEvent| event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0));
    window_event_listener(ev::dragover, move |event| {
        if has_files(&event) {
            event.prevent_default();
        }
    });
    window_event_listener(ev::drop, move |event| {
        let files = event.data_transfer().and_then(|data| data.files()).map(gloo_file::FileList::from);
        if let Some(files) = files.filter(|files| !files.is_empty()) {
            event.prevent_default();
            let with_guard =
                |file: &gloo_file::File| (file.clone(), pending_work::begin(format!("opening {}", file.name())));
            LazyAction::Import(files.iter().map(with_guard).collect()).perform();
        }
    });
}

/// Lists the conversations to choose from. The list grows if another file with several is read while it is open.
pub fn choice(importer: &'static Importer) -> AnyView {
    watch(move || importer.choices.with(Vec::len), move |_| listed_choices(importer))
}

fn listed_choices(importer: &'static Importer) -> AnyView {
    let (query, refusal) = (Binding::new(String::new()), Binding::new(None::<String>));
    let (search, refused) = (text_field("Search these", query.clone()), refusal.clone());
    let described = |transcript: &Transcript| (transcript.title(), transcript.summary());
    let all_of_them: Vec<(String, String)> = importer.choices.with(|choices| choices.iter().map(described).collect());
    let intro = format!("Found {}. Which one?", count(all_of_them.len(), "conversation"));
    let draw = move |query: String| {
        let fits = |(_, (title, summary)): &(usize, &(String, String))| {
            format!("{title} {summary}").to_lowercase().contains(&query)
        };
        let entry = |(position, (title, summary)): (usize, &(String, String))| {
            let refusal = refusal.clone();
            let open = move || {
                let chosen = importer.choices.with(|choices| choices.get(position).cloned()).unwrap_or_default();
                let refusal = refusal.clone();
                spawn_local(async move {
                    refusal.set(
                        importer
                            .choose(chosen)
                            .await
                            .err()
                            .map(|error| format!("That one could not be opened: {error}.")),
                    );
                });
            };
            tag("li", "", [Button::new(title).class("example").on_click(open), hint(summary)])
        };
        let entries: Vec<AnyView> = all_of_them.iter().enumerate().filter(fits).take(MAX_LISTED).map(entry).collect();
        let more = (entries.len() == MAX_LISTED)
            .then(|| hint(&format!("Only {} are listed. Search for others.", thousands(MAX_LISTED))));
        all([tag("ul", "examples", entries), maybe(more)])
    };
    all([hint(&intro), search, error_message(&refused), watch(move || query.get().to_lowercase(), draw)])
}

/// Imports each of the files that were dropped together, and then says what became of them.
pub async fn open(
    dropped: Vec<(gloo_file::File, PendingWork)>,
    importer: &'static Importer,
    notices: &'static Notices,
) {
    let (is_one, mut read, mut message) = (dropped.len() == 1, Vec::new(), Vec::new());
    for (file, _pending) in dropped {
        match importer.open_file(&file).await {
            Ok(()) => read.push(file.name()),
            Err(error) => message.push(format!("{} could not be opened: {error}.", file.name())),
        }
    }
    if read.is_empty() {
        message.push("Nothing was changed.".into());
    } else if !is_one {
        message.push(format!("Read {}. Each conversation that is imported is in the history.", list(read)));
    }
    notices.set(Topic::File, (!message.is_empty()).then(|| message.join(" ")));
}

/// Says what the defences would have done in an imported run. Each review is worked out in a task of its own, since all
/// the runs of a long transcript ask for theirs at the same moment.
pub fn review(pane: Pane, position: usize) -> AnyView {
    after(Duration::ZERO, move || review_notes(pane, position))
}

fn review_notes(pane: Pane, position: usize) -> AnyView {
    let notes = pane.read(|conversation| import::review(conversation, position));
    let has_calls = pane.run_at(position).is_some_and(|run| run.calls().next().is_some());
    let notes: Vec<String> =
        notes.into_iter().map(|(defence, note)| format!("The defence “{}” {note}.", defence.name())).collect();
    match (notes.is_empty(), has_calls) {
        (true, false) => nothing(),
        (true, true) => text_tag("p", "basis", "None of Rebound's defences would have changed this run."),
        (false, _) => {
            tag("div", "review", [text_tag("strong", "", "What Rebound's defences would have done"), bullets(notes)])
        }
    }
}
