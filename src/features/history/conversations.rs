//! The saved conversations, and which of them the chat shows.

use std::collections::BTreeMap;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::versioned::ReadError;
use rebound_core::trace::stored::StoredHeader;
use rebound_core::trace::{Conversation, stored};
use rebound_demo::sample::catalogue;
use web_sys::BroadcastChannel;

use super::open_conversation::Held;
use super::save_on_unload;
use super::storage_errors::{READING, SAVING, cannot_save};
use crate::features::notices::{Notices, Topic};
use crate::features::runs::Thread;
use crate::features::storage::tab_storage;
use crate::platform::conversation_db::{Archive, Records};
use crate::platform::indexed_db::StorageError;
use crate::platform::lazy;
use crate::platform::lazy::NOT_FETCHED;
use crate::platform::window::Storage;

const CURRENT: &str = "rebound.current";
const BRANCHED: &str =
    "Another tab changed this conversation first, so this tab carries on in a copy. Both are in the history.";
const REVIVED: &str = "Another tab deleted this conversation while it went on here, so it is in the history again.";

#[derive(Clone, Copy)]
pub struct Library {
    pub chat: Thread,
    pub current_id: RwSignal<String>,
    /// Changes whenever the list may have.
    pub revision: RwSignal<u32>,
    /// True until the last conversation is back after a reload.
    pub restoring: RwSignal<bool>,
    pub(super) current: StoredValue<Rc<Held>, LocalStorage>,
    /// True while the chat shows a recording, which nothing is added to.
    pub exhibiting: RwSignal<bool>,
    /// The conversation that is being renamed, and the title so far.
    pub renaming: RwSignal<Option<(String, String)>>,
    /// The id of the import that is shown once it is saved, unless the user turns to something else first.
    importing: StoredValue<Option<String>>,
    /// Those with a live run, or with events that the archive does not have.
    pub(super) unsaved: StoredValue<Vec<Rc<Held>>, LocalStorage>,
    /// Those that were listed, and then failed to open, each with the cause.
    pub(super) damaged: StoredValue<BTreeMap<String, String>>,
    pub(super) archive: StoredValue<Shared<LocalBoxFuture<'static, Option<Rc<Archive>>>>, LocalStorage>,
    pub(super) other_tabs: StoredValue<Option<BroadcastChannel>, LocalStorage>,
    /// The last conversation that another tab said it was running.
    pub(super) driven_elsewhere: StoredValue<String>,
    pub(super) notices: Notices,
}

/// Notes which conversation a reload, or a new tab, is to open.
fn remember_as_current(id: &str) {
    for storage in [Storage::Tab, Storage::Browser] {
        storage.set(CURRENT, id).ok();
    }
}

impl Library {
    pub fn new(notices: Notices) -> Self {
        let archive = async move {
            let archive = Archive::open().await.inspect_err(|error| cannot_save(notices, error)).ok()?;
            save_on_unload::recover(&archive, notices).await;
            Some(Rc::new(archive))
        };
        let library = Self {
            chat: Thread::new(),
            current_id: RwSignal::default(),
            revision: RwSignal::default(),
            restoring: RwSignal::new(false),
            exhibiting: RwSignal::new(false),
            renaming: tab_storage::kept("renaming"),
            importing: StoredValue::default(),
            current: StoredValue::new_local(Held::unsaved(None, Conversation::default())),
            unsaved: StoredValue::new_local(Vec::new()),
            damaged: StoredValue::default(),
            driven_elsewhere: StoredValue::default(),
            archive: StoredValue::new_local(archive.boxed_local().shared()),
            other_tabs: StoredValue::new_local(BroadcastChannel::new("rebound").ok()),
            notices,
        };
        library.chat.show(library.current.get_value().conversation.clone());
        library.listen();
        window_event_listener(leptos::ev::pagehide, move |_| save_on_unload::leave(&library.unsaved.get_value()));
        window_event_listener(leptos::ev::beforeunload, move |event| {
            if save_on_unload::risks_loss(&library.unsaved.get_value()) {
                event.prevent_default();
            }
        });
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

    /// Saves a conversation from elsewhere, and then shows it. Drawing a long one first would hold up its saving for seconds.
    pub fn import(self, title: String, conversation: Conversation) {
        let held = Held::unsaved(Some(title), conversation);
        self.importing.set_value(Some(held.id()));
        remember_as_current(&held.id());
        self.mark_unsaved(&held);
        spawn_local(async move {
            self.write(&held).await;
            if self.importing.get_value() == Some(held.id()) {
                self.show(held);
            }
        });
    }

    /// Shows a conversation whose open run this tab is about to take up, and returns what saves that run's events.
    pub fn adopt(self, title: String, conversation: Conversation) -> impl Fn() {
        let held = Held::unsaved(Some(title), conversation);
        self.show(held.clone());
        move || self.save(held.clone())
    }

    /// Shows a conversation that is not the user's. A reload goes back to the one that is.
    pub fn exhibit(self, title: String, conversation: Conversation) {
        self.put_on_screen(Held::unsaved(Some(title), conversation));
        self.exhibiting.set(true);
    }

    pub(super) fn show(self, held: Rc<Held>) {
        self.put_on_screen(held);
        self.note_current();
    }

    fn put_on_screen(self, held: Rc<Held>) {
        self.chat.show(held.conversation.clone());
        self.current_id.set(held.id());
        self.current.set_value(held);
        self.exhibiting.set(false);
        self.importing.set_value(None);
        self.notices.clear(Topic::Conversation);
    }

    fn note_current(self) {
        let id = self.current.get_value().id();
        remember_as_current(&id);
        self.current_id.set(id);
    }

    pub(super) async fn records(self, id: &str, known: usize) -> Option<Records> {
        let loaded = self.archive.get_value().await?.load(id, known).await;
        loaded
            .inspect_err(|error| {
                self.notices.tell(READING, format!("A saved conversation could not be loaded: {error}."))
            })
            .ok()?
    }

    async fn load(self, id: &str) -> Option<(StoredHeader, Conversation)> {
        let Records { header: stored, events } = self.records(id, 0).await?;
        let Some(read) = lazy::record_reader().await else {
            self.notices.tell(READING, NOT_FETCHED);
            return None;
        };
        let mut conversation = Conversation::default();
        let header = read(&mut conversation, &stored, &events, &catalogue())
            .inspect_err(|error| self.report_damage(id, error))
            .ok()?;
        // A header that counts too few events is corrected, or else the next event would be taken for a conflict.
        if stored::read_header(&stored).is_ok_and(|stored| stored.events != header.events) {
            let corrected = self.archive.get_value().await?.replace_header(id, &stored, &header).await;
            corrected.unwrap_or_else(|error| cannot_save(self.notices, &error));
            self.announce(id);
        }
        Some((header, conversation))
    }

    pub(super) fn report_damage(self, id: &str, error: &ReadError) {
        let advice = "It is kept, and you can download it from the history.";
        self.notices.tell(READING, format!("A saved conversation cannot be read: {error}. {advice}"));
        self.damaged.update_value(|damaged| drop(damaged.insert(id.into(), error.to_string())));
        self.revision.update(|revision| *revision += 1);
    }

    pub async fn open(self, id: String) {
        let situation = || (self.chat.generation.get_untracked(), self.importing.get_value());
        let before = situation();
        let held = match self.in_memory(&id) {
            Some(held) => Some(held),
            None => self.load(&id).await.map(|(header, conversation)| Held::loaded(&id, header, conversation)),
        };
        // The user may have moved on while it loaded.
        let is_wanted = situation() == before && self.current.get_value().id() != id;
        if let Some(held) = held.filter(|_| is_wanted) {
            self.show(held);
            spawn_local(self.close_if_abandoned(id));
        }
    }

    pub(super) fn is_running(self, held: &Held) -> bool {
        held.conversation.borrow().open_run().is_some() && self.chat.live_run_of(&held.conversation).is_some()
    }

    pub(super) fn in_memory(self, id: &str) -> Option<Rc<Held>> {
        self.unsaved.with_value(|unsaved| unsaved.iter().find(|held| held.id() == id).cloned())
    }

    /// Makes the current conversation ready for a run from this tab, and returns what saves that run's events.
    pub fn writer(self) -> impl Fn() {
        let held = self.current.get_value();
        if let Some(settled) = self.chat.read(|it| it.open_run().map(|_| it.before(it.runs().len() - 1))) {
            self.chat.replace(settled);
            held.branch_off();
            self.notices.tell(Topic::Conversation, BRANCHED);
        }
        self.importing.set_value(None);
        self.note_current();
        move || self.save(held.clone())
    }

    pub(super) fn save(self, held: Rc<Held>) {
        self.mark_unsaved(&held);
        spawn_local(async move { self.write(&held).await });
    }

    fn mark_unsaved(self, held: &Rc<Held>) {
        if !self.unsaved.with_value(|unsaved| unsaved.iter().any(|other| Rc::ptr_eq(other, held))) {
            self.unsaved.update_value(|unsaved| unsaved.push(held.clone()));
        }
    }

    /// Brings the archive up to date with a conversation, whatever other tabs have done to it.
    async fn write(self, held: &Held) {
        if let Some(archive) = self.archive.get_value().await {
            let mut outcome = held.write(&archive).await;
            // This ends, since no other tab knows the id of a copy.
            while let Err(error @ (StorageError::Conflict | StorageError::Gone)) = &outcome {
                if !held.is_saved() {
                    self.carry_on_alone(held, error);
                }
                outcome = held.write(&archive).await;
            }
            match outcome {
                Ok(()) if held.is_saved() => self.notices.clear(SAVING),
                Ok(()) => {}
                Err(error) => cannot_save(self.notices, &error),
            }
        }
        self.unsaved.update_value(|unsaved| unsaved.retain(|held| !held.is_saved() || self.is_running(held)));
        if held.is_saved() { self.announce(&held.id()) } else { self.revision.update(|revision| *revision += 1) }
    }

    fn carry_on_alone(self, held: &Held, cause: &StorageError) {
        if let StorageError::Gone = cause {
            held.forget_saved();
            self.notices.tell(Topic::Conversation, REVIVED);
        } else {
            held.branch_off();
            self.note_current();
            self.notices.tell(Topic::Conversation, BRANCHED);
        }
    }
}
