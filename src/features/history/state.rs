//! Opens and saves conversations, and knows which of them the chat shows.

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

use super::open_conversation::OpenConversation;
use super::save_on_unload;
use super::storage_errors::{READING, SAVING, cannot_save};
use crate::features::notices::{Notices, Topic};
use crate::features::runs::Pane;
use crate::features::storage::tab_storage;
use crate::platform::conversation_db::{ConversationDb, StoredRecords};
use crate::platform::indexed_db::StorageError;
use crate::platform::lazy::{self, NOT_FETCHED};
use crate::platform::window::WebStorage;

const CURRENT_ID_KEY: &str = "rebound.current";
const CONTINUED_IN_COPY: &str =
    "Another tab changed this conversation first, so this tab carries on in a copy. Both are in the history.";
const DELETED_ELSEWHERE: &str =
    "Another tab deleted this conversation while it went on here, so it is in the history again.";

/// The user's conversations, in the database and in this tab's memory.
#[derive(Clone, Copy)]
pub struct ChatHistory {
    /// The pane in which the chat shows the open conversation.
    pub pane: Pane,
    /// The id of the conversation on screen.
    pub current_id: RwSignal<String>,
    /// A counter that changes whenever the list of conversations may have.
    pub revision: RwSignal<u32>,
    /// Whether the last conversation is still being brought back after a reload.
    pub restoring: RwSignal<bool>,
    /// The conversation on screen.
    pub(super) current: StoredValue<Rc<OpenConversation>, LocalStorage>,
    /// Whether the chat shows a recording, which nothing is added to.
    pub shows_recording: RwSignal<bool>,
    /// The id of the conversation that is being renamed, and the title so far.
    pub renaming: RwSignal<Option<(String, String)>>,
    /// The id of the import that is shown once it is saved, unless the user turns to something else first.
    importing: StoredValue<Option<String>>,
    /// The conversations with a live run, or with events that the database does not have.
    pub(super) unsaved: StoredValue<Vec<Rc<OpenConversation>>, LocalStorage>,
    /// The ids of the conversations that were listed and then failed to open, each with the cause.
    pub(super) unreadable: StoredValue<BTreeMap<String, String>>,
    /// The database once it has opened, or `None` if it cannot be.
    pub(super) db: StoredValue<Shared<LocalBoxFuture<'static, Option<Rc<ConversationDb>>>>, LocalStorage>,
    /// The channel on which Rebound's tabs tell each other of changes.
    pub(super) other_tabs: StoredValue<Option<BroadcastChannel>, LocalStorage>,
    /// The id of the last conversation that another tab said it was running.
    pub(super) driven_elsewhere: StoredValue<String>,
    /// The place to report what goes wrong.
    pub(super) notices: Notices,
}

/// Notes which conversation a reload, or a new tab, is to open.
fn remember_as_current(id: &str) {
    for storage in [WebStorage::Session, WebStorage::Local] {
        storage.set(CURRENT_ID_KEY, id).ok();
    }
}

impl ChatHistory {
    /// Starts with an empty chat, and begins to listen to other tabs and for the page's closing.
    pub fn new(notices: Notices) -> Self {
        let db = async move {
            let db = ConversationDb::open().await.inspect_err(|error| cannot_save(notices, error)).ok()?;
            save_on_unload::recover(&db, notices).await;
            Some(Rc::new(db))
        };
        let history = Self {
            pane: Pane::new(),
            current_id: RwSignal::default(),
            revision: RwSignal::default(),
            restoring: RwSignal::new(false),
            shows_recording: RwSignal::new(false),
            renaming: tab_storage::signal("renaming"),
            importing: StoredValue::default(),
            current: StoredValue::new_local(OpenConversation::unsaved(None, Conversation::default())),
            unsaved: StoredValue::new_local(Vec::new()),
            unreadable: StoredValue::default(),
            driven_elsewhere: StoredValue::default(),
            db: StoredValue::new_local(db.boxed_local().shared()),
            other_tabs: StoredValue::new_local(BroadcastChannel::new("rebound").ok()),
            notices,
        };
        history.pane.show(history.current.get_value().conversation.clone());
        history.listen();
        window_event_listener(leptos::ev::pagehide, move |_| save_on_unload::stash(&history.unsaved.get_value()));
        window_event_listener(leptos::ev::beforeunload, move |event| {
            if save_on_unload::would_lose_events(&history.unsaved.get_value()) {
                event.prevent_default();
            }
        });
        history
    }

    /// Opens this tab's conversation again, or in a new tab the one that was last open.
    pub fn restore(self) {
        let id = WebStorage::Session.get(CURRENT_ID_KEY).or_else(|| WebStorage::Local.get(CURRENT_ID_KEY));
        self.restoring.set(id.is_some());
        spawn_local(async move {
            self.open(id.unwrap_or_default()).await;
            self.restoring.set(false);
        });
    }

    /// Gives the title of the conversation on screen.
    pub fn title(self) -> String {
        self.current.get_value().title()
    }

    /// Shows an empty conversation. A run in the one that was shown goes on out of sight.
    pub fn new_chat(self) {
        self.show(OpenConversation::unsaved(None, Conversation::default()));
    }

    /// Saves a conversation from elsewhere, and then shows it. Drawing a long one first would hold up its saving for
    /// seconds.
    pub fn import(self, title: String, conversation: Conversation) {
        let open = OpenConversation::unsaved(Some(title), conversation);
        self.importing.set_value(Some(open.id()));
        remember_as_current(&open.id());
        self.mark_unsaved(&open);
        spawn_local(async move {
            self.write(&open).await;
            if self.importing.get_value() == Some(open.id()) {
                self.show(open);
            }
        });
    }

    /// Shows a conversation whose open run this tab is about to take up, and returns what saves that run's events.
    pub fn show_for_resume(self, title: String, conversation: Conversation) -> impl Fn() {
        let open = OpenConversation::unsaved(Some(title), conversation);
        self.show(open.clone());
        move || self.save(open.clone())
    }

    /// Shows a conversation that is not the user's. A reload goes back to the one that is.
    pub fn show_recording(self, title: String, conversation: Conversation) {
        self.put_on_screen(OpenConversation::unsaved(Some(title), conversation));
        self.shows_recording.set(true);
    }

    /// Puts a conversation on screen, and makes it the one that a reload opens.
    pub(super) fn show(self, open: Rc<OpenConversation>) {
        self.put_on_screen(open);
        self.note_current();
    }

    fn put_on_screen(self, open: Rc<OpenConversation>) {
        self.pane.show(open.conversation.clone());
        self.current_id.set(open.id());
        self.current.set_value(open);
        self.shows_recording.set(false);
        self.importing.set_value(None);
        self.notices.clear(Topic::Conversation);
    }

    fn note_current(self) {
        let id = self.current.get_value().id();
        remember_as_current(&id);
        self.current_id.set(id);
    }

    /// Loads a conversation's header, and its events after the first `known`. A failure is reported to the user.
    pub(super) async fn records(self, id: &str, known: usize) -> Option<StoredRecords> {
        let loaded = self.db.get_value().await?.load(id, known).await;
        loaded
            .inspect_err(|error| {
                self.notices.tell(READING, format!("A saved conversation could not be loaded: {error}."))
            })
            .ok()?
    }

    async fn load(self, id: &str) -> Option<(StoredHeader, Conversation)> {
        let StoredRecords { header: stored, events } = self.records(id, 0).await?;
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
            let corrected = self.db.get_value().await?.replace_header(id, &stored, &header).await;
            corrected.unwrap_or_else(|error| cannot_save(self.notices, &error));
            self.broadcast_change(id);
        }
        Some((header, conversation))
    }

    /// Tells the user that a saved conversation cannot be read, and marks it so in the list.
    pub(super) fn report_damage(self, id: &str, error: &ReadError) {
        let advice = "It is kept, and you can download it from the history.";
        self.notices.tell(READING, format!("A saved conversation cannot be read: {error}. {advice}"));
        self.unreadable.update_value(|unreadable| drop(unreadable.insert(id.into(), error.to_string())));
        self.revision.update(|revision| *revision += 1);
    }

    /// Shows the conversation with this id, unless the user moves on while it loads.
    pub async fn open(self, id: String) {
        let snapshot = || (self.pane.generation.get_untracked(), self.importing.get_value());
        let before = snapshot();
        let open = match self.in_memory(&id) {
            Some(open) => Some(open),
            None => {
                self.load(&id).await.map(|(header, conversation)| OpenConversation::loaded(&id, header, conversation))
            }
        };
        // The user may have moved on while it loaded.
        let is_wanted = snapshot() == before && self.current.get_value().id() != id;
        if let Some(open) = open.filter(|_| is_wanted) {
            self.show(open);
            spawn_local(self.close_if_abandoned(id));
        }
    }

    /// Says whether this tab is driving a run in the conversation.
    pub(super) fn is_running(self, open: &OpenConversation) -> bool {
        open.conversation.borrow().open_run().is_some() && self.pane.live_run_of(&open.conversation).is_some()
    }

    /// Finds a conversation among those that are running or not yet saved.
    pub(super) fn in_memory(self, id: &str) -> Option<Rc<OpenConversation>> {
        self.unsaved.with_value(|unsaved| unsaved.iter().find(|open| open.id() == id).cloned())
    }

    /// Makes the current conversation ready for a run from this tab, and returns what saves that run's events.
    pub fn writer(self) -> impl Fn() {
        let open = self.current.get_value();
        if let Some(settled) = self.pane.read(|it| it.open_run().map(|_| it.before(it.runs().len() - 1))) {
            self.pane.replace(settled);
            open.become_copy();
            self.notices.tell(Topic::Conversation, CONTINUED_IN_COPY);
        }
        self.importing.set_value(None);
        self.note_current();
        move || self.save(open.clone())
    }

    /// Saves a conversation's new events in the background.
    pub(super) fn save(self, open: Rc<OpenConversation>) {
        self.mark_unsaved(&open);
        spawn_local(async move { self.write(&open).await });
    }

    fn mark_unsaved(self, open: &Rc<OpenConversation>) {
        if !self.unsaved.with_value(|unsaved| unsaved.iter().any(|other| Rc::ptr_eq(other, open))) {
            self.unsaved.update_value(|unsaved| unsaved.push(open.clone()));
        }
    }

    /// Brings the database up to date with a conversation, whatever other tabs have done to it.
    async fn write(self, open: &OpenConversation) {
        if let Some(db) = self.db.get_value().await {
            let mut outcome = open.write(&db).await;
            // This ends, since no other tab knows the id of a copy.
            while let Err(error @ (StorageError::Conflict | StorageError::Gone)) = &outcome {
                if !open.is_saved() {
                    self.resolve_conflict(open, error);
                }
                outcome = open.write(&db).await;
            }
            match outcome {
                Ok(()) if open.is_saved() => self.notices.clear(SAVING),
                Ok(()) => {}
                Err(error) => cannot_save(self.notices, &error),
            }
        }
        self.unsaved.update_value(|unsaved| unsaved.retain(|open| !open.is_saved() || self.is_running(open)));
        if open.is_saved() {
            self.broadcast_change(&open.id())
        } else {
            self.revision.update(|revision| *revision += 1)
        }
    }

    fn resolve_conflict(self, open: &OpenConversation, cause: &StorageError) {
        if let StorageError::Gone = cause {
            open.forget_saved();
            self.notices.tell(Topic::Conversation, DELETED_ELSEWHERE);
        } else {
            open.become_copy();
            self.note_current();
            self.notices.tell(Topic::Conversation, CONTINUED_IN_COPY);
        }
    }
}
