//! Starts the app, and lays out its frame: the header, the panels, the current page and the dialog.

use leptos::ev;
use leptos::prelude::*;

use super::{App, Page, dialog, header, router};
use crate::components::{self, watch, when};
use crate::features::lazy_loading::LazyView;
use crate::features::notices::Topic;
use crate::features::{chat, import, lazy_loading, notices, undo};

/// Makes the state, installs the page's listeners, and draws the root view.
pub fn page() -> AnyView {
    let app = App::start();
    let &App { connection, navigation, notices, presenter, .. } = app;
    lazy_loading::prepare(app);
    components::double_click::install();
    components::focus::install();
    router::start(app);
    import::accept_dropped_files();
    chat::prefetch_when_used();
    connection.recheck();
    window_event_listener(ev::focus, move |_| connection.recheck_on_return());
    let replaced = Memo::new(move |_| connection.replaced_model());
    Effect::new(move || {
        let words = |(gone, used)| format!("{gone} is no longer installed, so {used} is used. Choose one in Settings.");
        let replaced = replaced.get();
        let gone = replaced.as_ref().map(|(gone, _)| gone.clone());
        // The user hears of each missing model once, and not again on every visit.
        if gone.is_none() || gone != untrack(|| connection.settings.with(|it| it.reported_missing.clone())) {
            notices.set(Topic::Model, replaced.map(words));
        }
        if gone.is_some() {
            connection.settings.update(|settings| settings.reported_missing = gone);
        }
    });
    document().get_element_by_id("starting").inspect(|note| note.remove());
    // The class goes on the root, since it changes what a rem is. A `:has()` there would restyle every card whenever
    // one is added.
    Effect::new(move || {
        let class = if presenter.on.get() { "presenting" } else { "" };
        document().document_element().inspect(|root| root.set_class_name(class));
    });
    let content = move |page| match page {
        Page::Chat => chat::page(app),
        other => LazyView::Page(other).draw(),
    };
    view! {
        <div class="app">
            {header::bar(app)}
            <div class="columns">
                {when(move || navigation.history_open.get(), || LazyView::History.draw())}
                <main>{notices::view(notices)} {watch(move || navigation.page.get(), content)}</main>
                {when(move || navigation.lab_open.get(), || LazyView::Lab.draw())}
            </div>
            {undo::undo_bar(notices.undo)}
            {dialog::host(navigation)}
        </div>
    }
    .into_any()
}
