//! The Chat page.

use leptos::prelude::*;

use super::{composer, welcome};
use crate::components::{all, following, hint, tag, watch, when};
use crate::features::cards::CardButtons;
use crate::features::lazy_loading::Part;
use crate::features::links::banner;
use crate::features::shell::App;
use crate::features::{cards, connection};

pub fn page(app: &'static App) -> AnyView {
    let &App { chat, connection, library, navigation, presenter, setup, .. } = app;
    let thread = library.chat;
    let is_empty = move || thread.run_count() == 0 && thread.unstarted_question().is_none();
    let body = move |presenting| {
        let runs = if presenting { Part::PresentedRun.draw() } else { cards::all_runs(app, thread, CardButtons::Chat) };
        let content = all([
            when(move || library.restoring.get() && is_empty(), || hint("Opening your last conversation…")),
            when(move || !library.restoring.get() && is_empty(), move || welcome::intro(connection)),
            runs,
            banner::view(chat, presenting),
            // A recording needs no model.
            when(
                move || !presenting || is_empty() || !chat.message.with(String::is_empty),
                move || connection::diagnosis(connection, navigation),
            ),
            when(
                move || !library.restoring.get() && is_empty() && setup.borrowed.with(Option::is_none),
                move || welcome::examples(chat),
            ),
        ]);
        let stage = when(move || presenting, || Part::Stage.draw());
        all([stage, following(Signal::derive(move || (thread.generation.get(), thread.run_count())), content)])
    };
    tag("div", "chat", [watch(move || presenter.on.get(), body), composer::view(chat, presenter)])
}
