//! Draws the message box, with its Send or Stop button.

use std::time::Duration;

use leptos::ev::{Event, KeyboardEvent};
use leptos::html::Textarea;
use leptos::prelude::*;

use super::Chat;
use crate::components::{Button, Icon, tag, watch};
use crate::features::present::Presenter;

/// The key code that Safari reports for the Enter that ends a composition, when `isComposing` is already false.
const IME_KEY_CODE: u32 = 229;

/// Draws the box. Enter sends the question, and Shift+Enter starts a new line.
pub fn view(chat: &'static Chat, presenter: &'static Presenter) -> AnyView {
    let (pane, node) = (chat.history.pane, NodeRef::<Textarea>::new());
    // The button is about to be replaced. In Present mode the keys belong to the stage instead.
    let move_focus = move || {
        let Some(area) = node.try_get_untracked().flatten() else { return };
        let moved = if presenter.on.get_untracked() { area.blur() } else { area.focus() };
        moved.ok();
    };
    // The focus moves in a task of its own, since on a long page that takes as long as starting the run.
    let refocus = move || set_timeout(move_focus, Duration::ZERO);
    let send = move || {
        untrack(|| chat.send());
        refocus();
    };
    let key = move |event: KeyboardEvent| {
        if event.key() == "Enter" && !event.shift_key() && !event.is_composing() && event.key_code() != IME_KEY_CODE {
            event.prevent_default();
            send();
        }
    };
    let stop = move || {
        pane.stop();
        refocus();
    };
    let button = move |running| match running {
        true => Button::new("Stop").icon(Icon::Stop).on_click(stop),
        false => Button::new("Send").icon(Icon::Send).class("primary").on_click(send),
    };
    let typed = move |event: Event| chat.message.set(event_target_value(&event));
    let area = view! {
        <textarea aria-label="Message" placeholder="Ask a question" rows="1" node_ref=node prop:value=move || chat.message.get() on:input=typed on:keydown=key />
    };
    tag("div", "composer", [area.into_any(), watch(move || pane.running.get(), button)])
}
