//! Draws the notices at the top of the page.

use leptos::prelude::*;

use super::Notices;
use super::state::{Notice, Topic};
use crate::components::{Button, Icon, all, text, watch};

/// Draws each notice with its Dismiss button, and the text for screen readers.
pub fn view(notices: &'static Notices) -> AnyView {
    let notice = move |Notice { topic, text }| {
        let dismiss = Button::icon_only(Icon::Cross, "Dismiss").on_click(move || notices.clear(topic));
        let (role, icon) = if topic == Topic::Progress { ("status", Icon::Download) } else { ("alert", Icon::Warning) };
        view! { <div class="notice" role=role>{icon.view()} <p>{text}</p> {dismiss}</div> }.into_any()
    };
    view! {
        <div class="notices">{watch(move || notices.shown.get(), move |shown| all(shown.into_iter().map(notice)))}</div>
        <p class="unseen" role="status">{text(move || notices.announcement.get())}</p>
    }
    .into_any()
}
