//! Present mode: one run at a time, stepped through event by event.

mod diagram;

use leptos::ev::{self, KeyboardEvent};
use leptos::html::Section;
use leptos::prelude::*;
use rebound_core::report::caption::{Caption, caption};
use rebound_core::trace::Conversation;
use web_sys::Element;

use super::cards::Context;
use super::kit::{Button, Icon, hint, row, tag, text, watch};
use super::{cards, route};
use crate::state::{App, Page, Thread};

pub fn set(app: App, presenting: bool) {
    app.presenting.set(presenting);
    app.step.set(None);
    if presenting {
        app.lab_open.set(false);
        app.history_open.set(false);
        route::go(app, Page::Chat);
    }
}

/// In a lesson, it is the lesson's run that the presenter wants to show.
pub fn enter(app: App) {
    let lesson = match app.page.get() {
        Page::Lesson(position) => app.lessons.with(|lessons| Some(lessons.get(position)?.title.clone())),
        _ => None,
    };
    let has_ended = app.lesson_thread.last_run().is_some_and(|run| run.ending.is_some());
    match lesson.filter(|_| has_ended) {
        Some(title) => play(app, title, app.lesson_thread.read(Conversation::clone)),
        None => set(app, true),
    }
}

pub fn play(app: App, title: String, conversation: Conversation) {
    app.library.adopt(title, conversation);
    set(app, true);
    app.step.set(Some(0));
}

/// How many events are shown, and how many there are.
fn position(app: App) -> (usize, usize) {
    let length = app.library.chat.length.get();
    (app.step.get().map_or(length, |step| length.min(step + 1)), length)
}

fn step_by(app: App, change: isize) {
    let (shown, length) = position(app);
    let shown = shown.saturating_add_signed(change).max(1);
    app.step.set((shown < length).then_some(shown - 1));
}

fn shown_so_far(app: App) -> Conversation {
    let (shown, _) = position(app);
    app.library.chat.read(|conversation| conversation.after_events(shown))
}

/// The live run while the newest event is shown, and otherwise a copy that ends at the chosen one.
pub fn run(app: App) -> AnyView {
    let draw = move |is_live| {
        if is_live {
            return cards::last_run(Context::chat(app));
        }
        let replay: Thread = app.replay;
        replay.show_copy(shown_so_far(app));
        Effect::new(move || replay.replace(shown_so_far(app)));
        cards::last_run(Context::still(app, replay))
    };
    watch(move || app.step.get().is_none(), draw)
}

pub fn stage(app: App) -> AnyView {
    let keys = window_event_listener(ev::keydown, move |event| untrack(|| on_key(app, &event)));
    on_cleanup(move || keys.remove());
    let current: ArcMemo<Option<Caption>> = ArcMemo::new(move |_| {
        let conversation = shown_so_far(app);
        Some(caption(conversation.runs().last()?, &conversation.entries().last()?.event))
    });
    let (said, node) = (current.clone(), NodeRef::<Section>::new());
    node.on_load(|stage| stage.focus().unwrap_or(()));
    let counter = move || match position(app) {
        (_, 0) => String::new(),
        (shown, length) => format!("{shown} of {length}"),
    };
    let controls = [
        Button::icon_only(Icon::Back, "Previous step").on_click(move || step_by(app, -1)),
        tag("span", "counter", [text(counter)]),
        Button::icon_only(Icon::Forward, "Next step").on_click(move || step_by(app, 1)),
        Button::new("Reset").icon(Icon::Retry).class("small quiet").on_click(move || app.library.new_chat()),
        hint("← → step · Home, End · R resets · Esc leaves"),
    ];
    view! {
        <section class="stage" aria-label="The loop" tabindex="-1" node_ref=node>
            {diagram::view(current)}
            <div class="telling">
                <p class="narration" aria-live=move || if app.library.chat.running.get() { "off" } else { "polite" }>
                    {text(move || said.get().map_or("Ask a question, or pick a recording.".into(), |caption| caption.text))}
                </p>
                {row(controls)}
            </div>
        </section>
    }
    .into_any()
}

fn on_key(app: App, event: &KeyboardEvent) {
    let is_within = |selector| event_target::<Element>(event).closest(selector).is_ok_and(|it| it.is_some());
    let is_shortcut = event.ctrl_key() || event.meta_key() || event.alt_key();
    if is_shortcut || app.dialog.get().is_some() || is_within("input, select") {
        return;
    }
    let (in_box, is_writing) = (is_within("textarea"), !app.message.with(String::is_empty));
    // A presenter's clicker sends Page Up and Page Down.
    match event.key().as_str() {
        "Escape" => set(app, false),
        _ if in_box && is_writing => return,
        "ArrowRight" | "PageDown" => step_by(app, 1),
        "ArrowLeft" | "PageUp" => step_by(app, -1),
        "Home" => step_by(app, isize::MIN),
        "End" => step_by(app, isize::MAX),
        " " if !is_within("textarea, button, summary") => step_by(app, 1),
        "r" | "R" if !in_box => app.library.new_chat(),
        _ => return,
    }
    event.prevent_default();
}
