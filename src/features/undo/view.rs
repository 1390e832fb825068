//! Draws the bar that says what was last deleted, and brings it back.

use leptos::prelude::*;

use super::Undo;
use crate::components::{Button, Icon, tag, text, when};

/// Draws the bar while there is something to undo. It has a strip of its own, so that it covers no control.
pub fn undo_bar(undo: Undo) -> AnyView {
    let bar = move || {
        let parts = [
            tag("p", "", [text(move || undo.newest().unwrap_or_default())]),
            Button::new("Undo").class("small").on_click(move || undo.restore_newest()),
            Button::icon_only(Icon::Cross, "Dismiss").on_click(move || undo.forget_all()),
        ];
        tag("div", "undo", parts)
    };
    view! { <div aria-live="polite">{when(move || undo.newest().is_some(), bar)}</div> }.into_any()
}
