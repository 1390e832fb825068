//! The page. `kit` holds the parts that views are built from, and every other module one view.

use leptos::ev;
use leptos::prelude::*;

use super::lazy_views::Part;
use super::{App, Page, dialog, header, lazy_views, router};
use crate::components;
use crate::components::{Button, Icon, text, watch, when};
use crate::features::notices::{Notice, Notices, Topic};
use crate::features::{chat, import, undo};

pub fn page() -> AnyView {
    let app = App::start();
    let &App { chat, workbench, connection, navigation, notices, presenter, .. } = app;
    lazy_views::prepare(app);
    components::double_click::guard();
    components::focus::keep();
    router::start(app);
    import::take_drops();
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
        other => lazy_views::draw(Part::Page(other)),
    };
    view! {
        <div class="app">
            {header::bar(app)}
            <div class="columns">
                {when(move || navigation.history_open.get(), || lazy_views::draw(Part::History))}
                <main>{notice_board(notices)} {watch(move || navigation.page.get(), content)}</main>
                {when(move || navigation.lab_open.get(), || lazy_views::draw(Part::Lab))}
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
        <div class="notices">{watch(move || notices.shown.get(), move |all| components::all(all.into_iter().map(notice)))}</div>
        {undo::undo_bar(notices.undo)}
        <p class="unseen" role="status">{text(move || notices.spoken.get())}</p>
    }
    .into_any()
}
