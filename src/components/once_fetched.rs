//! Draws a view whose code is in a part of the build that may not have come yet.

use futures::future::LocalBoxFuture;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::{Binding, Button, hint, problem, row, tag, watch};
use crate::platform::lazy::NOT_FETCHED;

/// Calls `draw` once `fetch` has given `true`. Until then a note stands in its place, with a button to try again if the
/// fetch fails.
pub fn once_fetched(
    fetch: fn() -> LocalBoxFuture<'static, bool>,
    draw: Box<dyn Fn() -> AnyView + Send + Sync>,
) -> AnyView {
    let has_come = Binding::new(None::<bool>);
    let watched = has_come.clone();
    let start = move || {
        let has_come = has_come.clone();
        spawn_local(async move { has_come.set(Some(fetch().await)) });
    };
    start();
    let content = move |has_come| match has_come {
        Some(true) => draw(),
        Some(false) => {
            let again = Button::new("Fetch it again").on_click(start.clone());
            tag("div", "fetching stack", [problem(NOT_FETCHED), row([again])])
        }
        None => tag("div", "fetching", [hint("Loading…")]),
    };
    watch(move || watched.get(), content)
}
