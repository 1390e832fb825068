//! Draws the sidebar of saved conversations.

use leptos::ev::{Event, KeyboardEvent};
use leptos::html::Input;
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::distinct;
use rebound_core::verdict::Verdict;

use super::{ChatHistory, HistoryEntry};
use crate::components::{
    Binding, Button, Icon, Tone, all, badge, fold, form, hint, keyed, maybe, tag, text_field, text_tag, watch,
    when_some,
};
use crate::features::cards;
use crate::features::shell::{Navigation, Page};
use crate::platform::intl;

/// The most conversations that are listed. Search finds the rest.
const MAX_SHOWN: usize = 200;

/// The content of one row. It leaves out the exact time, so that saving an event does not redraw the list.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Item {
    id: String,
    /// The conversation's title, or the reason why it cannot be read.
    title: Result<String, String>,
    day: String,
    running: bool,
    verdict: Option<Verdict>,
}

/// Draws the search field, the conversations that match it, and a fold with `sharing` in it.
pub fn panel(
    history: &'static ChatHistory,
    navigation: &'static Navigation,
    sharing: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let (listed, query) = (Binding::new(None::<Vec<HistoryEntry>>), Binding::new(String::new()));
    let (loaded, search) = (listed.clone(), text_field("Search", query.clone()));
    Effect::new(move || {
        history.revision.track();
        let loaded = loaded.clone();
        spawn_local(async move { loaded.set(Some(history.list().await)) });
    });
    let found = move || {
        let query = query.get();
        let matching =
            listed.get()?.into_iter().filter(|it| it.header.as_ref().map_or(true, |header| header.matches(&query)));
        let item = |HistoryEntry { id, header, running }| Item {
            id,
            running,
            verdict: header.as_ref().ok().and_then(|header| header.verdict),
            day: header.as_ref().map_or("Unreadable".into(), |header| intl::day_of(header.updated)),
            title: header.map(|header| header.title),
        };
        // A row that is drawn afresh would take the title's field from under the user's fingers.
        let renamed = history.renaming.get().map(|(id, _)| id);
        let steady = |item: Item| match renamed.as_ref() == Some(&item.id) {
            true => Item { title: Ok(String::new()), running: false, verdict: None, ..item },
            false => item,
        };
        Some(matching.take(MAX_SHOWN).map(item).map(steady).collect::<Vec<_>>())
    };
    let list = days(history, navigation, Memo::new(move |_| found()));
    view! { <aside class="panel history" aria-label="History">{search} {fold("Export, import and share", sharing)} {list}</aside> }.into_any()
}

/// Draws the rows under a heading for each day. `items` is `None` until the list has been read.
fn days(history: &'static ChatHistory, navigation: &'static Navigation, items: Memo<Option<Vec<Item>>>) -> AnyView {
    let names = move || distinct(items.get().into_iter().flatten().map(|item| item.day));
    let day = move |name: String| {
        let heading = text_tag("h2", "", &name);
        let rows = move || items.get().into_iter().flatten().filter(|item| item.day == name).collect();
        all([heading, tag("ul", "", [keyed(rows, move |item| entry(history, navigation, item))])])
    };
    let note = move || match items.with(|items| items.as_ref().map(Vec::len))? {
        0 => Some(
            "No conversations found. Each is saved here, in this browser, as it happens. To import a transcript, drop its file on this page.",
        ),
        MAX_SHOWN => Some("Search to find older ones."),
        _ => None,
    };
    all([keyed(names, day), when_some(note, hint)])
}

fn entry(history: &'static ChatHistory, navigation: &'static Navigation, item: Item) -> AnyView {
    let id = item.id.clone();
    let is_renamed = move || history.renaming.with(|renaming| renaming.as_ref().is_some_and(|(it, _)| *it == id));
    let draw = move |is_renamed| {
        if is_renamed { title_form(history) } else { entry_controls(history, navigation, item.clone()) }
    };
    tag("li", "", [watch(is_renamed, draw)])
}

fn entry_controls(history: &'static ChatHistory, navigation: &'static Navigation, item: Item) -> AnyView {
    let Item { id, title, running, verdict, .. } = item;
    let deleted = (id.clone(), title.clone().unwrap_or_else(|_| "Unreadable conversation".into()));
    let delete = Button::icon_only(Icon::Trash, "Delete")
        .on_click(move || spawn_local(history.delete(deleted.0.clone(), deleted.1.clone())));
    match title {
        Ok(title) => all([
            title_button(history, navigation, id.clone(), title.clone()),
            maybe(running.then(|| badge(Tone::Defence, Icon::Play, "running")).or(verdict.map(cards::verdict_badge))),
            Button::icon_only(Icon::Pencil, "Rename")
                .on_click(move || history.start_renaming(id.clone(), title.clone())),
            delete,
        ]),
        Err(cause) => {
            let download = Button::icon_only(Icon::Download, "Download its records")
                .on_click(move || spawn_local(history.download_records(id.clone())));
            all([hint(&format!("Kept, but {cause}.")), download, delete])
        }
    }
}

fn title_button(history: &'static ChatHistory, navigation: &'static Navigation, id: String, title: String) -> AnyView {
    let (opened, tooltip) = (id.clone(), title.clone());
    let open = move |_| {
        spawn_local(history.open(opened.clone()));
        navigation.go(Page::Chat);
    };
    let is_current = move || (history.current_id.get() == id).then_some("true");
    view! { <button type="button" class="title" title=tooltip aria-current=is_current on:click=open>{title}</button> }
        .into_any()
}

fn title_form(history: &'static ChatHistory) -> AnyView {
    let (node, renaming) = (NodeRef::<Input>::new(), history.renaming);
    node.on_load(|input| {
        input.focus().ok();
        input.select();
    });
    let typed = move |event: Event| {
        renaming.update(|renaming| renaming.iter_mut().for_each(|(_, title)| *title = event_target_value(&event)));
    };
    let key = move |event: KeyboardEvent| {
        if event.key() == "Escape" && !event.is_composing() {
            renaming.set(None);
        }
    };
    let title = renaming.get().map(|(_, title)| title);
    let input = view! { <input type="text" aria-label="Title" maxlength="200" value=title node_ref=node on:input=typed on:keydown=key /> };
    form([input.into_any(), Button::new("Save").class("small").submits()], move || history.finish_renaming())
}
