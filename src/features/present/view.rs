//! Draws Present mode, and handles its keys.

use leptos::ev::{self, KeyboardEvent};
use leptos::html::Section;
use leptos::prelude::*;
use rebound_core::wording::caption::{self, Caption};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::loop_diagram;
use crate::components::{Button, Icon, hint, maybe, row, tag, text, watch, when};
use crate::features::cards::{self, CardButtons};
use crate::features::runs::Pane;
use crate::features::shell::{App, Dialog};
use crate::platform::served;

/// Draws the live run while the newest event is shown, and otherwise a copy that ends at the chosen one.
pub fn run(app: &'static App) -> AnyView {
    let &App { chat, presenter, .. } = app;
    let draw = move |(is_live, _)| {
        if is_live {
            return cards::last_run(app, chat.history.pane, CardButtons::Chat);
        }
        let replay: Pane = presenter.replay;
        replay.show_copy(presenter.shown_so_far());
        Effect::new(move || replay.replace(presenter.shown_so_far()));
        cards::last_run(app, replay, CardButtons::None)
    };
    watch(move || (presenter.step().is_none(), chat.history.pane.generation.get()), draw)
}

/// Draws the diagram, the narration and the controls, and listens for keys for as long as it is on screen.
pub fn stage(app: &'static App) -> AnyView {
    let &App { chat, navigation, presenter, .. } = app;
    let keys = window_event_listener(ev::keydown, move |event| untrack(|| on_key(app, &event)));
    on_cleanup(move || keys.remove());
    let current: ArcMemo<Option<Caption>> = ArcMemo::new(move |_| caption::latest(&presenter.shown_so_far()));
    let (narrated, node) = (current.clone(), NodeRef::<Section>::new());
    node.on_load(|stage| stage.focus().unwrap_or(()));
    let counter = move || match presenter.progress() {
        (_, 0) => String::new(),
        (step, steps) => format!("{step} of {steps}"),
    };
    let pace = move |every_step: bool| {
        let button = Button::new(if every_step { "Key steps only" } else { "Every step" }).class("small quiet");
        button.on_click(move || presenter.every_step.set(!every_step))
    };
    let invite = move || {
        let button = Button::new("Show the join code").class("small");
        button.on_click(move || navigation.dialog.set(Some(Dialog::Invitation)))
    };
    let controls = [
        Button::icon_only(Icon::Back, "Previous step").class("bare repeats").on_click(move || presenter.step_by(-1)),
        tag("span", "counter", [text(counter)]),
        Button::icon_only(Icon::Forward, "Next step").class("bare repeats").on_click(move || presenter.step_by(1)),
        Button::new("Reset").icon(Icon::Retry).class("small quiet").on_click(move || presenter.reset()),
        when(move || presenter.plays_recording(), move || watch(move || presenter.every_step.get(), pace)),
        maybe(served::is_in_a_room().then(invite)),
        hint("← → step · Home, End · / asks · Alt+R resets · Esc leaves"),
    ];
    view! {
        <section class="stage" aria-label="The loop" tabindex="-1" node_ref=node>
            {loop_diagram::view(current)}
            <div class="telling">
                <p class="narration" aria-live=move || if chat.history.pane.running.get() { "off" } else { "polite" }>
                    {text(move || narrated.get().map_or("Ask a question, or pick a recording.".into(), |caption| caption.text))}
                </p>
                {row(controls)}
            </div>
        </section>
    }
    .into_any()
}

fn on_key(&App { chat, presenter, navigation, .. }: &App, event: &KeyboardEvent) {
    let is_within = |selector| event_target::<Element>(event).closest(selector).is_ok_and(|it| it.is_some());
    let (in_box, is_writing) = (is_within(".composer textarea"), !chat.message.with(String::is_empty));
    let in_other_field = !in_box && is_within("input, select, textarea");
    if in_other_field || event.is_composing() || navigation.dialog.get().is_some() {
        return;
    }
    // AltGr types a character, although some systems report it as Ctrl and Alt.
    if (event.ctrl_key() || event.meta_key() || event.alt_key()) && !event.get_modifier_state("AltGraph") {
        // Reset takes Alt, since a question may begin with any letter. On a Mac, Alt changes the key's name but not its
        // code.
        let is_reset = event.alt_key() && !event.ctrl_key() && !event.meta_key() && event.code() == "KeyR";
        if is_reset && !(in_box && is_writing) && !chat.history.pane.running.get() {
            presenter.reset();
            event.prevent_default();
        }
        return;
    }
    // A presenter's clicker sends Page Up and Page Down.
    match event.key().as_str() {
        "Escape" => presenter.leave(),
        _ if in_box && is_writing => return,
        "ArrowRight" | "PageDown" => presenter.step_by(1),
        "ArrowLeft" | "PageUp" => presenter.step_by(-1),
        "Home" => presenter.step_by(isize::MIN),
        "End" => presenter.step_by(isize::MAX),
        " " if !is_within("textarea, button, summary") => presenter.step_by(1),
        "/" if !in_box => focus_message_box(),
        // The letter then lands in the box, so that a question can simply be typed.
        key if key.chars().count() == 1 && key != " " => return focus_message_box(),
        // These begin an accented letter, or a word in an input method.
        "Dead" | "Process" => return focus_message_box(),
        _ => return,
    }
    event.prevent_default();
}

fn focus_message_box() {
    let area = document().query_selector(".composer textarea").ok().flatten();
    area.and_then(|area| area.unchecked_into::<HtmlElement>().focus().ok());
}
