//! The page. `kit` holds the parts that views are built from, and every other module one view.

mod approval;
mod cards;
mod chat;
mod compare;
mod connect;
mod dialog;
mod errand;
mod export;
mod foreign_tools;
mod header;
mod history;
mod importing;
mod kit;
mod lab;
mod later;
mod lessons;
mod new_test;
mod present;
mod rest;
mod route;
mod search;
mod settings;
mod tools;
mod trials;
mod watching;
mod what_if;

use kit::{Button, Icon, text, watch, when};
use later::Part;
use leptos::ev;
use leptos::prelude::*;

use crate::state::{App, Notice, Notices, Page, Topic};

pub fn page() -> AnyView {
    let app = App::start();
    let &App { chat, workbench, connection, navigation, notices, presenter, .. } = app;
    later::prepare(app);
    kit::double_click::guard();
    kit::focus::keep();
    route::start(app);
    importing::take_drops();
    connection.recheck();
    window_event_listener(ev::focus, move |_| connection.welcome_back());
    let replaced = Memo::new(move |_| connection.replaced_model());
    Effect::new(move || {
        let words = |(gone, used)| format!("{gone} is no longer installed, so {used} is used. Choose one in Settings.");
        notices.set(Topic::Model, replaced.get().map(words));
    });
    document().get_element_by_id("starting").inspect(|note| note.remove());
    // On the root, since it changes what a rem is. A `:has()` there would restyle every card whenever one is added.
    Effect::new(move || {
        let class = if presenter.on.get() { "presenting" } else { "" };
        document().document_element().inspect(|root| root.set_class_name(class));
    });
    let content = move |page| match page {
        Page::Chat => chat::page(chat, presenter, workbench, navigation),
        other => later::draw(Part::Page(other)),
    };
    view! {
        <div class="app">
            {header::bar(app)}
            <div class="columns">
                {when(move || navigation.history_open.get(), || later::draw(Part::History))}
                <main>{notice_board(notices)} {watch(move || navigation.page.get(), content)}</main>
                {when(move || navigation.lab_open.get(), || later::draw(Part::Lab))}
            </div>
            {dialog::host(navigation)}
        </div>
    }
    .into_any()
}

fn notice_board(notices: &'static Notices) -> AnyView {
    let notice = move |Notice { topic, text }| {
        let dismiss = Button::icon_only(Icon::Cross, "Dismiss").on_click(move || notices.clear(topic));
        view! { <div class="notice" role="alert">{Icon::Warning.view()} <p>{text}</p> {dismiss}</div> }.into_any()
    };
    view! {
        <div class="notices">{watch(move || notices.shown.get(), move |all| kit::all(all.into_iter().map(notice)))}</div>
        {kit::undo_bar(notices.undo)}
        <p class="unseen" role="status">{text(move || notices.spoken.get())}</p>
    }
    .into_any()
}
