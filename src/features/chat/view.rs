//! The Chat page.

use leptos::prelude::*;

use super::{Chat, composer, welcome};
use crate::components::{all, following, hint, tag, watch, when};
use crate::features::cards::Context;
use crate::features::lazy_loading::Part;
use crate::features::links::banner;
use crate::features::present::Presenter;
use crate::features::runs::Workbench;
use crate::features::shell::Navigation;
use crate::features::{cards, connection};

pub fn page(
    chat: &'static Chat,
    presenter: &'static Presenter,
    workbench: &'static Workbench,
    navigation: &'static Navigation,
) -> AnyView {
    let &Chat { library, setup, connection, .. } = chat;
    let thread = library.chat;
    let is_empty = move || thread.rows.with(Vec::is_empty) && thread.unstarted_question().is_none();
    let body = move |presenting| {
        let runs = if presenting { Part::PresentedRun.draw() } else { cards::all_runs(Context::chat(chat, workbench)) };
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
        all([stage, following(Signal::derive(move || (thread.generation.get(), thread.rows.with(Vec::len))), content)])
    };
    tag("div", "chat", [watch(move || presenter.on.get(), body), composer::view(chat, presenter)])
}
