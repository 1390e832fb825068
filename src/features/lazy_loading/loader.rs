//! Fetches the bundle when it is first needed, and passes requests on to it.

use std::cell::{Cell, OnceCell};

use futures::FutureExt;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::requests::LazyBundle;
use super::{LazyAction, LazyView, bundle};
use crate::components::{maybe, once_fetched};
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
    /// Draws this view. Until the bundle has come, a note stands in its place.
    pub fn draw(self) -> AnyView {
        match BUNDLE.get() {
            Some(bundle) => bundle.draw(self),
            None => once_fetched(
                || load().map(|bundle| bundle.is_some()).boxed_local(),
                Box::new(move || maybe(BUNDLE.get().map(|bundle| bundle.draw(self.clone())))),
            ),
        }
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
