//! The URL's fragment: which page is shown, or the scenario of a link.

use leptos::ev;
use leptos::prelude::*;
use rebound_core::lab::link;
use rebound_worlds::sample::catalogue;

use crate::browser::page::Storage;
use crate::browser::{crash, page};
use crate::settings::LabSetup;
use crate::state::{App, Page, Topic};

const LAST_LINK: &str = "rebound.link";

pub fn start(app: &'static App) {
    let &App { library, notices, .. } = app;
    window_event_listener(ev::hashchange, move |_| untrack(|| follow(app)));
    // Whatever caused a panic may be in the last conversation or in the link.
    if crash::take_marker() {
        return notices.tell(
            Topic::Conversation,
            "Rebound has restarted with an empty chat. Your conversations are in the history.",
        );
    }
    let fragment = page::fragment();
    let is_new_link = link::in_fragment(&fragment).is_some() && Storage::Tab.get(LAST_LINK) != Some(fragment);
    untrack(|| follow(app));
    if !is_new_link {
        library.restore();
    }
}

fn follow(&App { chat, lessons, library, navigation, notices, presenter, setup, .. }: &App) {
    let fragment = page::fragment();
    let lesson = fragment.strip_prefix("/lessons/").and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
    let page = match lesson.filter(|position| *position < lessons.count()) {
        Some(position) => Page::Lesson(position),
        None if fragment.starts_with("/lessons") => Page::Lessons,
        None if fragment == "/trials" => Page::Trials,
        None => Page::Chat,
    };
    navigation.page.set(page);
    if page != Page::Chat {
        presenter.on.set(false);
    }
    match link::in_fragment(&fragment).map(|encoded| link::decode(encoded, &catalogue())) {
        Some(Ok(scenario)) => {
            Storage::Tab.set(LAST_LINK, &fragment).ok();
            if !library.chat.rows.with(Vec::is_empty) {
                library.new_chat();
            }
            chat.message.set(scenario.question.clone());
            setup.borrowed.set(Some(LabSetup { scenario, seed_pinned: true }));
        }
        Some(Err(error)) => {
            notices.tell(Topic::File, format!("This link could not be opened: {error}. Nothing was changed."))
        }
        None => {}
    }
}
