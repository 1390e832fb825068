//! Draws the chat's cards, whose code comes in one part with the agent's, since an empty chat needs neither.

use std::cell::Cell;

use futures::FutureExt;
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::components::{maybe, once_fetched};
use crate::features::cards::{self, CardButtons};
use crate::features::shell::App;
use crate::platform::lazy::lazy_fn;

type Draw = fn(&'static App) -> AnyView;

// Gives the function that draws the chat's runs.
lazy_fn!(runs, drawer: Draw = |app| cards::all_runs(app, app.history.pane, CardButtons::Chat));

thread_local! {
    static DRAW: Cell<Option<Draw>> = const { Cell::new(None) };
    static WAS_PREFETCHED: Cell<bool> = const { Cell::new(false) };
}

async fn fetch() -> bool {
    DRAW.set(drawer().await);
    DRAW.get().is_some()
}

/// Draws every run of the open conversation.
pub fn view(app: &'static App) -> AnyView {
    let draw = move || maybe(DRAW.get().map(|draw| draw(app)));
    if DRAW.get().is_some() { draw() } else { once_fetched(|| fetch().boxed_local(), Box::new(draw)) }
}

/// Fetches the part at the first sign of a user, so that it is usually there before their first question.
pub fn prefetch_when_used() {
    let prefetch = || {
        if !WAS_PREFETCHED.replace(true) {
            spawn_local(fetch().map(drop));
        }
    };
    window_event_listener(ev::pointerover, move |_| prefetch());
    window_event_listener(ev::keydown, move |_| prefetch());
}
