//! Lays out the Chat page.

use leptos::prelude::*;

use super::{composer, lazy_cards, staged_faults, welcome};
use crate::components::{all, auto_scroll, hint, tag, watch, when};
use crate::features::lazy_loading::LazyView;
use crate::features::links::banner;
use crate::features::model_server;
use crate::features::shell::App;

/// Draws the open conversation, or the welcome while it is empty, above the message box.
pub fn page(app: &'static App) -> AnyView {
    let &App { chat, connection, history, navigation, presenter, setup, .. } = app;
    let pane = history.pane;
    let is_empty = move || pane.run_count() == 0 && pane.unstarted_question().is_none();
    let body = move |presenting| {
        let runs = match presenting {
            true => LazyView::PresentedRun.draw(),
            false => when(move || !is_empty(), move || lazy_cards::view(app)),
        };
        let content = all([
            when(move || history.restoring.get() && is_empty(), || hint("Opening your last conversation…")),
            when(move || !history.restoring.get() && is_empty(), move || welcome::intro(connection)),
            runs,
            banner::view(chat, presenting),
            // A recording needs no model.
            when(
                move || !presenting || is_empty() || !chat.message.with(String::is_empty),
                move || model_server::diagnosis(connection, navigation),
            ),
            when(
                move || !history.restoring.get() && is_empty() && setup.link_lab.with(Option::is_none),
                move || welcome::examples(chat),
            ),
        ]);
        let stage = when(move || presenting, || LazyView::Stage.draw());
        all([stage, auto_scroll(Signal::derive(move || (pane.generation.get(), pane.run_count())), content)])
    };
    tag(
        "div",
        "chat",
        [
            watch(move || presenter.on.get(), body),
            staged_faults::view(setup, navigation),
            composer::view(chat, presenter),
        ],
    )
}
