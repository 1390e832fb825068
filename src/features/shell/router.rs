//! Follows the URL's fragment, which names a page, the scenario of a link, or a proxy to watch.

use leptos::ev;
use leptos::prelude::*;
use rebound_eval::share_link;
use rebound_proxy::control_api;

use super::{App, Page};
use crate::features::lazy_loading::LazyAction;
use crate::features::notices::Topic;
use crate::platform::{panic_hook, window};

/// Follows the fragment from now on, and opens the last conversation again unless a link or a crash says otherwise.
pub fn start(app: &'static App) {
    let &App { history, notices, .. } = app;
    window_event_listener(ev::hashchange, move |_| untrack(|| follow(app)));
    // Whatever caused a panic may be in the last conversation or in the link.
    if panic_hook::take_marker() {
        return notices.tell(
            Topic::Conversation,
            "Rebound has restarted with an empty chat. Your conversations are in the history.",
        );
    }
    if share_link::in_fragment(&window::fragment()).is_none() {
        history.restore();
    }
    untrack(|| follow(app));
}

fn follow(&App { navigation, presenter, .. }: &App) {
    let fragment = window::fragment();
    let lesson = fragment.strip_prefix("/lessons/").and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
    let page = match lesson {
        Some(position) => Page::Lesson(position),
        None if fragment.starts_with("/lessons") => Page::Lessons,
        None if fragment == "/tools" => Page::Tools,
        None if fragment == "/tests" => Page::Tests,
        None if fragment == "/trials" => Page::Trials,
        None if fragment == "/watch" || fragment.starts_with(control_api::PREFIX) => Page::Watch,
        None => Page::Chat,
    };
    navigation.page.set(page);
    navigation.dialog.set(None);
    if page != Page::Chat {
        presenter.on.set(false);
    }
    // The address is always that of the proxy that serves this page, so no link can make it connect elsewhere.
    if fragment.starts_with(control_api::PREFIX) {
        LazyAction::Watch(format!("{}#{fragment}", window::origin())).perform();
        window::replace_with(&Page::Watch.href());
    }
    if let Some(encoded) = share_link::in_fragment(&fragment) {
        LazyAction::OpenLink(encoded.into()).perform();
    }
}
