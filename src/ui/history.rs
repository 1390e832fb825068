//! The sidebar of saved conversations.

use leptos::ev::SubmitEvent;
use leptos::html::Input;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::kit::{Button, Icon, all, hint, maybe, row, said, tag, text_field, watch};
use crate::browser::intl;
use crate::state::{Binding, Library, Listed, Navigation, Page};

/// Search finds the rest.
const MOST_SHOWN: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Listed,
    Renaming,
    Deleting,
}

/// What a row shows. It leaves out the exact time, so that saving an event does not redraw the list.
#[derive(Clone, PartialEq)]
struct Item {
    id: String,
    /// Or why it cannot be read.
    title: Result<String, String>,
    day: String,
}

pub fn panel(library: &'static Library, navigation: &'static Navigation) -> AnyView {
    let (listed, query) = (Binding::new(None::<Vec<Listed>>), Binding::new(String::new()));
    let (loaded, search) = (listed.clone(), text_field("Search", query.clone()));
    Effect::new(move || {
        library.revision.track();
        let loaded = loaded.clone();
        spawn_local(async move { loaded.set(Some(library.list().await)) });
    });
    let found = move || {
        let query = query.get();
        let matching =
            listed.get()?.into_iter().filter(|it| it.header.as_ref().map_or(true, |header| header.matches(&query)));
        let item = |Listed { id, header }| Item {
            id,
            day: header.as_ref().map_or("Unreadable".into(), |header| intl::day_of(header.updated)),
            title: header.map(|header| header.title),
        };
        Some(matching.take(MOST_SHOWN).map(item).collect::<Vec<_>>())
    };
    let list = watch(found, move |items| maybe(items.map(|items| days(library, navigation, &items))));
    view! { <aside class="panel history" aria-label="History">{search} {list}</aside> }.into_any()
}

fn days(library: &'static Library, navigation: &'static Navigation, items: &[Item]) -> AnyView {
    let day = |items: &[Item]| {
        let rows: Vec<AnyView> = items.iter().map(|item| entry(library, navigation, item.clone())).collect();
        all([maybe(items.first().map(|first| said("h2", "", &first.day))), tag("ul", "", rows)])
    };
    let note = match items.len() {
        0 => Some("No conversations found. Each is saved here, in this browser, as it happens."),
        MOST_SHOWN => Some("Search to find older ones."),
        _ => None,
    };
    all(items.chunk_by(|a, b| a.day == b.day).map(day).chain(note.map(hint)))
}

fn entry(library: &'static Library, navigation: &'static Navigation, item: Item) -> AnyView {
    let mode = Binding::new(Mode::Listed);
    let shown = mode.clone();
    let draw = move |current| {
        let (id, mode) = (item.id.clone(), mode.clone());
        let to = |next, button: Button| {
            let mode = mode.clone();
            button.on_click(move || mode.set(next))
        };
        let delete = to(Mode::Deleting, Button::icon_only(Icon::Trash, "Delete"));
        match (current, item.title.clone()) {
            (Mode::Deleting, _) => {
                let confirm = Button::new("Delete for good")
                    .class("small danger")
                    .on_click(move || spawn_local(library.delete(id.clone())));
                row([confirm, to(Mode::Listed, Button::new("Keep").class("small").focused())])
            }
            (Mode::Renaming, Ok(title)) => rename(library, id, title, mode),
            (_, Ok(title)) => all([
                opener(library, navigation, id, title),
                to(Mode::Renaming, Button::icon_only(Icon::Pencil, "Rename")),
                delete,
            ]),
            (_, Err(cause)) => {
                let download = Button::icon_only(Icon::Download, "Download its records")
                    .on_click(move || spawn_local(library.download_records(id.clone())));
                all([hint(&format!("Kept, but {cause}.")), download, delete])
            }
        }
    };
    tag("li", "", [watch(move || shown.get(), draw)])
}

fn opener(library: &'static Library, navigation: &'static Navigation, id: String, title: String) -> AnyView {
    let (opened, tooltip) = (id.clone(), title.clone());
    let open = move |_| {
        spawn_local(library.open(opened.clone()));
        navigation.go(Page::Chat);
    };
    let is_current = move || (library.current_id.get() == id).then_some("true");
    view! { <button type="button" class="title" title=tooltip aria-current=is_current on:click=open>{title}</button> }
        .into_any()
}

fn rename(library: &'static Library, id: String, title: String, mode: Binding<Mode>) -> AnyView {
    let (node, on_key) = (NodeRef::<Input>::new(), mode.clone());
    node.on_load(|input| {
        input.focus().ok();
        input.select();
    });
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        if let Some(title) =
            node.get_untracked().map(|input| input.value().trim().to_owned()).filter(|it| !it.is_empty())
        {
            spawn_local(library.rename(id.clone(), title));
        }
        mode.set(Mode::Listed);
    };
    let key = move |event: leptos::ev::KeyboardEvent| {
        if event.key() == "Escape" {
            on_key.set(Mode::Listed);
        }
    };
    view! {
        <form on:submit=submit>
            <input type="text" aria-label="Title" maxlength="200" value=title node_ref=node on:keydown=key />
            <button class="button small">"Save"</button>
        </form>
    }
    .into_any()
}
