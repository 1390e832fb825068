//! The pages, panels and dialogs that the chat does not need. They lie behind a door, so it only names them through [`Rest`].

use std::cell::{Cell, OnceCell};

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::bundle;
use super::requests::{Part, Rest, Wish};
use crate::components::{Binding, Button, hint, problem, row, tag, watch};
use crate::features::notices::Topic;
use crate::features::shell::App;
use crate::platform::lazy::{NOT_FETCHED, door};

thread_local! {
    static APP: OnceCell<(&'static App, Owner)> = const { OnceCell::new() };
    static REST: Cell<Option<&'static dyn Rest>> = const { Cell::new(None) };
}

pub fn prepare(app: &'static App) {
    APP.with(|known| known.set((app, Owner::current().unwrap_or_default())).ok());
}

type Start = fn(&'static App) -> &'static dyn Rest;

door!(rest, fetch: Start = bundle::start);

async fn load() -> Option<&'static dyn Rest> {
    let (start, (app, owner)) = (fetch().await?, APP.with(|known| known.get().cloned())?);
    // Under the page's owner, since the view that asked may soon be gone.
    REST.set(Some(REST.get().unwrap_or_else(|| owner.with(|| untrack(|| start(app))))));
    REST.get()
}

impl Part {
    pub fn draw(self) -> AnyView {
        if let Some(rest) = REST.get() {
            return rest.draw(self);
        }
        let has_come = Binding::new(None::<bool>);
        let (watched, written) = (has_come.clone(), has_come);
        let fetch = move || {
            let has_come = written.clone();
            spawn_local(async move { has_come.set(Some(load().await.is_some())) });
        };
        fetch();
        watch(
            move || watched.get(),
            move |has_come| match (REST.get(), has_come) {
                (Some(rest), _) => rest.draw(self.clone()),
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

impl Wish {
    pub fn perform(self) {
        if let Some(rest) = REST.get() {
            return rest.carry_out(self);
        }
        spawn_local(async move {
            match (load().await, APP.with(|known| known.get().cloned())) {
                (Some(rest), _) => untrack(|| rest.carry_out(self)),
                (None, known) => known.into_iter().for_each(|(app, _)| app.notices.tell(Topic::File, NOT_FETCHED)),
            }
        });
    }
}
