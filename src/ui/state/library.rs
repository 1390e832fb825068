//! The saved conversations, and which of them the chat shows.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{BroadcastChannel, MessageEvent};

use super::notices::Notices;
use super::saver::Held;
use super::thread::Thread;
use crate::browser::archive::{Archive, ArchiveError, Records};
use crate::browser::page::Storage;
use crate::browser::{files, locks};
use crate::document::ReadError;
use crate::trace::Conversation;
use crate::trace::record::{self, Header};

const CURRENT: &str = "rebound.current";
const BRANCHED: &str =
    "Another tab changed this conversation first, so this tab carries on in a copy. Both are in the history.";

#[derive(Clone, Copy)]
pub struct Library {
    pub chat: Thread,
    pub current_id: RwSignal<String>,
    /// Changes whenever the list may have.
    pub revision: RwSignal<u32>,
    /// True until the last conversation is back after a reload.
    pub restoring: RwSignal<bool>,
    current: StoredValue<Rc<Held>, LocalStorage>,
    /// Those with events that the archive does not have.
    unsaved: StoredValue<Vec<Rc<Held>>, LocalStorage>,
    /// Those that were listed, and then failed to open.
damaged: StoredValue<Vec<Listed>>,
archive: StoredValue<Shared<LocalBoxFuture<'static, Option<Rc<Archive>>>>, LocalStorage>,
    other_tabs: StoredValue<Option<BroadcastChannel>, LocalStorage>,
    notices: Notices,
}

#[derive(Clone, PartialEq)]
pub struct Listed {
    pub id: String,
    /// Or why it cannot be read.
    pub header: Result<Header, String>,
}

fn cannot_save(notices: Notices, error: &ArchiveError) {
    notices.tell(format!("Conversations cannot be saved ({error}). They are kept in memory until you close this tab: export any that you need."));
}

impl Library {
    pub fn new(notices: Notices) -> Self {
        let archive =
            async move { Archive::open().await.inspect_err(|error| cannot_save(notices, error)).ok().map(Rc::new) };
        let library = Self {
            chat: Thread::new(),
            current_id: RwSignal::default(),
            revision: RwSignal::default(),
            restoring: RwSignal::new(false),
            current: StoredValue::new_local(Held::unsaved(None, Conversation::default())),
            unsaved: StoredValue::new_local(Vec::new()), damaged: StoredValue::default(),
            archive: StoredValue::new_local(archive.boxed_local().shared()),
            other_tabs: StoredValue::new_local(BroadcastChannel::new("rebound").ok()),
            notices,
        };
        library.chat.show(library.current.get_value().conversation.clone());
        let on_change = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            library.revision.update(|revision| *revision += 1);
            spawn_local(library.follow(event.data().as_string().unwrap_or_default()));
        });
        library
            .other_tabs
            .get_value()
            .inspect(|channel| channel.set_onmessage(Some(on_change.into_js_value().unchecked_ref())));
        library
    }

    /// This tab's conversation, or in a new tab the one that was last open.
    pub fn restore(self) {
        let id = Storage::Tab.get(CURRENT).or_else(|| Storage::Browser.get(CURRENT));
        self.restoring.set(id.is_some());
        spawn_local(async move {
            self.open(id.unwrap_or_default()).await;
            self.restoring.set(false);
        });
    }

    pub fn title(self) -> String {
        self.current.get_value().title()
    }

    pub fn new_chat(self) {
        self.show(Held::unsaved(None, Conversation::default()));
    }

    /// Shows a conversation from elsewhere. It is saved with its next event, or by `save_current`.
    pub fn adopt(self, title: String, conversation: Conversation) {
        self.show(Held::unsaved(Some(title), conversation));
    }

    fn show(self, held: Rc<Held>) {
        self.chat.show(held.conversation.clone());
        self.current.set_value(held);
        self.note_current();
    }

    fn note_current(self) {
        let id = self.current.get_value().id();
        for storage in [Storage::Tab, Storage::Browser] {
            storage.set(CURRENT, &id).ok();
        }
        self.current_id.set(id);
    }

    async fn records(self, id: &str) -> Option<Records> {
        let loaded = self.archive.get_value().await?.load(id).await;
        loaded
            .inspect_err(|error| self.notices.tell(format!("A saved conversation could not be loaded ({error}).")))
            .ok()?
    }

    async fn load(self, id: &str) -> Option<(Header, Conversation)> {
        let Records { header, events } = self.records(id).await?;
        let report = |error: &ReadError| {
self.notices.tell(format!("A saved conversation cannot be read: {error}. It is kept, and you can download it from the history."));
self.damaged.update_value(|damaged| damaged.push(Listed { id: id.into(), header: Err(error.to_string()) }));
self.revision.update(|revision| *revision += 1);
};
record::read(&header, &events).inspect_err(report).ok()
    }

    pub async fn open(self, id: String) {
        let generation = self.chat.generation.get_untracked();
        let held = match self.in_memory(&id) {
            Some(held) => Some(held),
            None => self.load(&id).await.map(|(header, conversation)| Held::loaded(&id, header, conversation)),
        };
        // The user may have moved on while it loaded.
        let is_wanted = self.chat.generation.get_untracked() == generation && self.current.get_value().id() != id;
        if let Some(held) = held.filter(|_| is_wanted) {
            self.show(held);
            spawn_local(self.close_if_abandoned(id));
        }
    }

    fn in_memory(self, id: &str) -> Option<Rc<Held>> {
        self.unsaved.with_value(|unsaved| unsaved.iter().find(|held| held.id() == id).cloned())
    }

    /// The conversation on screen, if it is `id` and this tab has nothing of its own in it.
    fn idle(self, id: &str) -> Option<Rc<Held>> {
        Some(self.current.get_value())
            .filter(|held| held.id() == id && held.is_saved() && !self.chat.running.get_untracked())
    }

    async fn catch_up(self, id: &str) -> Option<Rc<Held>> {
        self.idle(id)?;
        let (header, conversation) = self.load(id).await?;
        let held = self.idle(id)?;
        held.agree_with(header);
        self.chat.replace(conversation);
        Some(held)
    }

    async fn follow(self, id: String) {
        let had_open_run = self.chat.read(|conversation| conversation.open_run().is_some());
        if self.catch_up(&id).await.is_some() && !had_open_run {
            self.close_if_abandoned(id).await;
        }
    }

    /// An open run belongs to whichever tab holds the lock. Once that is free, nobody is driving it.
    async fn close_if_abandoned(self, id: String) {
        if self.chat.read(|conversation| conversation.open_run().is_none()) {
            return;
        }
        drop(locks::acquire(&id).await);
        let Some(held) = self.catch_up(&id).await else { return };
        let Some(archive) = self.archive.get_value().await else { return };
        let mut conversation = self.chat.read(Clone::clone);
        let saved = conversation.entries().len();
        conversation.interrupt();
        let closing = conversation.entries().get(saved..).unwrap_or_default();
        // A conflict means that another tab was quicker, and catching up shows what it wrote.
        if !closing.is_empty() && locks::try_acquire(&id).await.is_some() {
            archive.append(&id, &held.title(), saved, closing).await.ok();
            self.announce(&id);
            self.catch_up(&id).await;
        }
    }

    /// Makes the current conversation ready for a run from this tab, and returns what saves that run's events.
    pub fn writer(self) -> impl Fn() {
        let held = self.current.get_value();
        if let Some(settled) = self.chat.read(|it| it.open_run().map(|_| it.before(it.runs().len() - 1))) {
            self.chat.replace(settled);
            held.branch_off();
            self.notices.tell(BRANCHED);
        }
        self.note_current();
        move || self.save(held.clone())
    }

    pub fn save_current(self) {
        self.save(self.current.get_value());
    }

    fn save(self, held: Rc<Held>) {
        if self.in_memory(&held.id()).is_none() {
            self.unsaved.update_value(|unsaved| unsaved.push(held.clone()));
        }
        spawn_local(async move {
            if let Some(archive) = self.archive.get_value().await {
                let mut outcome = held.write(&archive).await;
                if matches!(outcome, Err(ArchiveError::Conflict)) {
                    held.branch_off();
                    self.note_current();
                    self.notices.tell(BRANCHED);
                    outcome = held.write(&archive).await;
                }
                outcome.unwrap_or_else(|error| cannot_save(self.notices, &error));
            }
            self.unsaved.update_value(|unsaved| unsaved.retain(|held| !held.is_saved()));
            if held.is_saved() { self.announce(&held.id()) } else { self.revision.update(|revision| *revision += 1) }
        });
    }

    fn announce(self, id: &str) {
        self.revision.update(|revision| *revision += 1);
        self.other_tabs.get_value().and_then(|channel| channel.post_message(&id.into()).ok());
    }

    /// Newest first, and unreadable ones last.
    pub async fn list(self) -> Vec<Listed> {
        let stored = match self.archive.get_value().await {
            Some(archive) => archive
                .list()
                .await
                .inspect_err(|error| self.notices.tell(format!("The history could not be read ({error}).")))
                .unwrap_or_default(),
            None => Vec::new(),
        };
        let stored = stored.into_iter().filter(|(id, _)| self.in_memory(id).is_none());
        let describe = |(id, text): (String, String)| {
let damaged = self.damaged.with_value(|damaged| damaged.iter().find(|it| it.id == id).cloned());
damaged.unwrap_or_else(|| Listed { id, header: record::read_header(&text).map_err(|error| error.to_string()) })
};
let mut listed: Vec<Listed> = stored.map(describe).collect();
listed.extend(self.unsaved.get_value().iter().map(|held| Listed { id: held.id(), header: Ok(held.header()) }));
        listed.sort_unstable_by_key(|it| std::cmp::Reverse(it.header.as_ref().ok().map(|header| header.updated)));
        listed
    }

    fn held(self, id: &str) -> Option<Rc<Held>> {
        self.in_memory(id).or_else(|| Some(self.current.get_value()).filter(|held| held.id() == id))
    }

    pub async fn rename(self, id: String, title: String) {
        self.held(&id).inspect(|held| held.rename(title.clone()));
        if let Some(archive) = self.archive.get_value().await {
            archive.rename(&id, &title).await.unwrap_or_else(|error| cannot_save(self.notices, &error));
        }
        self.announce(&id);
    }

    pub async fn delete(self, id: String) {
        self.held(&id).inspect(|held| held.mark_deleted());
        self.unsaved.update_value(|unsaved| unsaved.retain(|held| held.id() != id));
        if self.current.get_value().id() == id {
            self.new_chat();
        }
        if let Some(archive) = self.archive.get_value().await {
            archive
                .delete(&id)
                .await
                .unwrap_or_else(|error| self.notices.tell(format!("The conversation could not be deleted ({error}).")));
        }
        self.announce(&id);
    }

    /// The records exactly as stored, one per line, for a conversation that cannot be opened.
    pub async fn download_records(self, id: String) {
        if let Some(Records { header, events }) = self.records(&id).await {
            files::save("rebound-records.jsonl", "application/jsonl", &format!("{header}\n{}\n", events.join("\n")));
        }
    }
}
