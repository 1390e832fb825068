//! Draws the bar that is always in view at the top of the page.

use leptos::prelude::*;

use super::{App, Dialog, Navigation, Page};
use crate::components::{Button, Icon, all, tag, text, text_tag, watch};
use crate::features::lazy_loading::LazyAction;
use crate::features::model_server::{Connection, ConnectionStatus};
use crate::features::present::Presenter;

/// Draws the connection's status, the tabs, and the buttons that open the panels.
pub fn bar(app: &'static App) -> AnyView {
    let &App { navigation, connection, history, presenter, .. } = app;
    let toggle = move |panel: RwSignal<bool>, button: Button| {
        button.expanded(move || panel.get()).on_click(move || panel.update(|open| *open = !*open))
    };
    let new_chat = move || {
        history.new_chat();
        navigation.go(Page::Chat);
    };
    let pages = [
        (Page::Chat, "Chat"),
        (Page::Tools, "Tools"),
        (Page::Lessons, "Lessons"),
        (Page::Tests, "Tests"),
        (Page::Trials, "Trials"),
    ];
    let tools = [
        Button::new("New chat").icon(Icon::Plus).class("quiet shrinks").on_click(new_chat),
        toggle(navigation.lab_open, Button::new("Lab").icon(Icon::Flask).class("quiet shrinks")),
        present(presenter),
        Button::icon_only(Icon::Sliders, "Settings").on_click(move || navigation.dialog.set(Some(Dialog::Settings))),
    ];
    let parts = [
        toggle(navigation.history_open, Button::icon_only(Icon::Sidebar, "History")),
        tag("h1", "", [Icon::Logo.view(), text_tag("span", "", "Rebound")]),
        connection_button(connection, navigation),
        tag("nav", "", [all(pages.map(|(page, name)| tab(navigation, page, name)))]),
        tag("div", "tools", tools),
    ];
    tag("header", "bar", parts)
}

fn present(presenter: &'static Presenter) -> AnyView {
    let enter = || LazyAction::Present.perform();
    let button = |label| Button::new(label).icon(Icon::Screen).class("quiet shrinks");
    watch(
        move || presenter.on.get(),
        move |on| {
            if on { button("Leave").on_click(move || presenter.leave()) } else { button("Present").on_click(enter) }
        },
    )
}

fn tab(navigation: &'static Navigation, page: Page, name: &'static str) -> AnyView {
    let is_current = move || match navigation.page.get() {
        Page::Lesson(_) => page == Page::Lessons,
        Page::Watch => page == Page::Tools,
        current => page == current,
    };
    view! { <a href=page.href() aria-current=move || is_current().then_some("page")>{name}</a> }.into_any()
}

fn connection_button(connection: &'static Connection, navigation: &'static Navigation) -> AnyView {
    let status = Memo::new(move |_| match connection.status() {
        ConnectionStatus::Checking => (None, "Looking for a model…".to_owned()),
        ConnectionStatus::Ready(model) => (Some(if model.demo { "demo" } else { "ready" }), model.label()),
        ConnectionStatus::Blocked(connect_error) => (Some(connect_error.state()), connect_error.title().into()),
    });
    view! {
        <button type="button" class="connection" title="Choose a model" data-connection=move || status.get().0 on:click=move |_| navigation.dialog.set(Some(Dialog::Settings))>
            <span>{text(move || status.get().1)}</span>
        </button>
    }
    .into_any()
}
