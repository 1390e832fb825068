//! Fetches the bundle when it is first needed, and passes requests on to it.

use std::cell::{Cell, OnceCell};

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::requests::LazyBundle;
use super::{LazyAction, LazyView, bundle};
use crate::components::{Binding, Button, hint, problem, row, tag, watch};
use crate::features::notices::Topic;
use crate::features::shell::App;
use crate::platform::lazy::{NOT_FETCHED, lazy_fn};

thread_local! {
    static APP: OnceCell<(&'static App, Owner)> = const { OnceCell::new() };
    static BUNDLE: Cell<Option<&'static dyn LazyBundle>> = const { Cell::new(None) };
}

/// Remembers the app and the page's reactive owner, for the bundle to start with. The page calls this once, as it
/// starts.
pub fn prepare(app: &'static App) {
    APP.with(|known| known.set((app, Owner::current().unwrap_or_default())).ok());
}

type Start = fn(&'static App) -> &'static dyn LazyBundle;

// Gives the function that starts the bundle. `rest` is the name of its part of the build.
lazy_fn!(rest, fetch: Start = bundle::start);

async fn load() -> Option<&'static dyn LazyBundle> {
    let (start, (app, owner)) = (fetch().await?, APP.with(|known| known.get().cloned())?);
    // The bundle starts under the page's owner, since the view that asked may soon be gone.
    BUNDLE.set(Some(BUNDLE.get().unwrap_or_else(|| owner.with(|| untrack(|| start(app))))));
    BUNDLE.get()
}

impl LazyView {
    /// Draws this view. Until the bundle has come, a note stands in its place, with a button to try again if the fetch
    /// fails.
    pub fn draw(self) -> AnyView {
        if let Some(bundle) = BUNDLE.get() {
            return bundle.draw(self);
        }
        let is_loaded = Binding::new(None::<bool>);
        let (watched, written) = (is_loaded.clone(), is_loaded);
        let fetch = move || {
            let is_loaded = written.clone();
            spawn_local(async move { is_loaded.set(Some(load().await.is_some())) });
        };
        fetch();
        watch(
            move || watched.get(),
            move |is_loaded| match (BUNDLE.get(), is_loaded) {
                (Some(bundle), _) => bundle.draw(self.clone()),
                (None, None) => tag("div", "fetching", [hint("Loading…")]),
                (None, Some(_)) => tag(
                    "div",
                    "fetching stack",
                    [problem(NOT_FETCHED), row([Button::new("Fetch it again").on_click(fetch.clone())])],
                ),
            },
        )
    }
}

impl LazyAction {
    /// Does this as soon as the bundle has come, or tells the user that it could not be fetched.
    pub fn perform(self) {
        if let Some(bundle) = BUNDLE.get() {
            return bundle.perform(self);
        }
        spawn_local(async move {
            match (load().await, APP.with(|known| known.get().cloned())) {
                (Some(bundle), _) => untrack(|| bundle.perform(self)),
                (None, known) => known.into_iter().for_each(|(app, _)| app.notices.tell(Topic::File, NOT_FETCHED)),
            }
        });
    }
}
