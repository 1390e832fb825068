//! The Chat page.

mod composer;
mod link_banner;
mod welcome;

use leptos::prelude::*;

use super::cards::Context;
use super::kit::{all, following, hint, tag, watch, when};
use super::{cards, connect, present};
use crate::state::App;

pub fn page(app: App) -> AnyView {
    let (library, chat) = (app.library, app.library.chat);
    let is_empty = move || chat.rows.with(Vec::is_empty);
    let body = move |presenting| {
        let runs = if presenting { present::run(app) } else { cards::all_runs(Context::chat(app)) };
        let content = all([
            when(move || library.restoring.get() && is_empty(), || hint("Opening your last conversation…")),
            when(move || !library.restoring.get() && is_empty(), move || welcome::intro(app)),
            runs,
            link_banner::view(app),
            // A recording needs no model.
            when(move || !presenting || is_empty(), move || connect::diagnosis(app)),
            when(
                move || !library.restoring.get() && is_empty() && app.borrowed.with(Option::is_none),
                move || welcome::examples(app),
            ),
        ]);
        let stage = when(move || presenting, move || present::stage(app));
        all([stage, following(Signal::derive(move || (chat.generation.get(), chat.rows.with(Vec::len))), content)])
    };
    tag("div", "chat", [watch(move || app.presenting.get(), body), composer::view(app)])
}
