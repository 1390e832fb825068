//! The bar that is always in view.

use leptos::prelude::*;

use super::kit::{Button, Icon, all, said, switch, tag, text, watch};
use super::{present, route};
use crate::state::{App, Dialog, Page, Status};

pub fn bar(app: App) -> AnyView {
    let toggle = move |panel: RwSignal<bool>, button: Button| {
        button.expanded(move || panel.get()).on_click(move || {
            panel.update(|open| *open = !*open);
        })
    };
    let new_chat = move || {
        app.library.new_chat();
        route::go(app, Page::Chat);
    };
    let outage = app.scenario_binding().field(|scenario| &mut scenario.outage.on);
    let present = move |presenting| {
        let label = if presenting { "Leave" } else { "Present" };
        Button::new(label)
            .icon(Icon::Screen)
            .class("quiet shrinks")
            .on_click(move || if presenting { present::set(app, false) } else { present::enter(app) })
    };
    tag(
        "header",
        "bar",
        [
            toggle(app.history_open, Button::icon_only(Icon::Sidebar, "History")),
            tag("h1", "", [Icon::Logo.view(), said("span", "", "Rebound")]),
            connection(app),
            tag(
                "nav",
                "",
                [all([(Page::Chat, "Chat"), (Page::Lessons, "Lessons"), (Page::Trials, "Trials")]
                    .map(|(page, name)| tab(app, page, name)))],
            ),
            switch("Geocoding outage", "", outage),
            tag(
                "div",
                "tools",
                [
                    Button::new("New chat").icon(Icon::Plus).class("quiet shrinks").on_click(new_chat),
                    toggle(app.lab_open, Button::new("Lab").icon(Icon::Flask).class("quiet shrinks")),
                    watch(move || app.presenting.get(), present),
                    Button::icon_only(Icon::Sliders, "Settings")
                        .on_click(move || app.dialog.set(Some(Dialog::Settings))),
                ],
            ),
        ],
    )
}

fn tab(app: App, page: Page, name: &'static str) -> AnyView {
    let is_current = move || match app.page.get() {
        Page::Lesson(_) => page == Page::Lessons,
        current => page == current,
    };
    view! { <a href=route::href(page) aria-current=move || is_current().then_some("page")>{name}</a> }.into_any()
}

fn connection(app: App) -> AnyView {
    let status = Memo::new(move |_| match app.connection.status() {
        Status::Checking => (None, "Looking for Ollama…".to_owned()),
        Status::Ready(model) => (Some(if model.demo { "demo" } else { "ready" }), model.label()),
        Status::Blocked(obstacle) => (Some(obstacle.state()), obstacle.title().into()),
    });
    view! {
        <button type="button" class="connection" title="Choose a model" data-connection=move || status.get().0 on:click=move |_| app.dialog.set(Some(Dialog::Settings))>
            <span>{text(move || status.get().1)}</span>
        </button>
    }
    .into_any()
}
