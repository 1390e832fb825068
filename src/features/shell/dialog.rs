//! Draws the page's one modal dialog. The browser traps the focus in it, and hands it back afterwards.

use leptos::html;
use leptos::prelude::*;

use super::{Dialog, Navigation};
use crate::components::{Button, Icon, tag, text, when_some};
use crate::features::lazy_loading::LazyView;

/// Draws the `dialog` element, which opens, closes and changes its content as `navigation` says.
pub fn host(navigation: &'static Navigation) -> AnyView {
    let node = NodeRef::<html::Dialog>::new();
    Effect::new(move || match (node.get(), navigation.dialog.get()) {
        (Some(dialog), Some(_)) if !dialog.open() => {
            dialog.show_modal().ok();
            dialog.set_scroll_top(0);
        }
        (Some(dialog), None) => dialog.close(),
        _ => {}
    });
    let title = move || match navigation.dialog.get() {
        Some(Dialog::Settings) => "Settings",
        Some(Dialog::Compare) => "Compare two runs",
        Some(Dialog::WhatIf) => "What if…",
        Some(Dialog::Search) => "Find what breaks it",
        Some(Dialog::SaveAsTest) => "Save as test",
        Some(Dialog::Transcripts) => "Choose a conversation",
        Some(Dialog::Invitation) => "Join the room",
        Some(Dialog::Trial { .. }) => "One trial",
        Some(Dialog::OwnTool(_)) => "Your own tool",
        None => "",
    };
    let content = |dialog| LazyView::Dialog(dialog).draw();
    // `close` arrives late, and by then another dialog may have opened.
    let closed = move |_| {
        if node.get_untracked().is_some_and(|dialog| !dialog.open()) {
            navigation.dialog.set(None);
        }
    };
    view! {
        <dialog node_ref=node aria-labelledby="dialog-title" class:wide=move || matches!(navigation.dialog.get(), Some(Dialog::Compare | Dialog::WhatIf | Dialog::Search | Dialog::OwnTool(_))) on:close=closed>
            <div class="dialog-head">
                <h2 id="dialog-title">{text(move || title().into())}</h2>
                {Button::icon_only(Icon::Cross, "Close").on_click(move || navigation.dialog.set(None))}
            </div>
            {tag("div", "dialog-body", [when_some(move || navigation.dialog.get(), content)])}
        </dialog>
    }
    .into_any()
}
