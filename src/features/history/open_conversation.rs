//! A conversation in this tab's memory, and the background writer that brings the archive up to date with it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rebound_base::time::Clock;
use rebound_core::trace::Conversation;
use rebound_core::trace::stored::StoredHeader;

use crate::features::runs::SharedConversation;
use crate::platform::clock::BrowserClock;
use crate::platform::conversation_db::{ConversationDb, NewEvents};
use crate::platform::indexed_db::StorageError;
use crate::platform::web_locks::WebLock;
use crate::platform::{web_locks, window};

#[derive(Default)]
pub struct OpenConversation {
    id: RefCell<String>,
    /// `None` until it is renamed.
    title: RefCell<Option<String>>,
    pub conversation: SharedConversation,
    saved: Cell<usize>,
    writing: Cell<bool>,
    deleted: Cell<bool>,
    lock: RefCell<Option<WebLock>>,
}

/// An id that no conversation has had.
pub fn new_id() -> String {
    format!("{:08x}{:08x}", window::random(), window::random())
}

/// The title of a conversation that was split off from the one with this title.
pub fn title_of_copy(title: &str) -> String {
    format!("{title} (copy)")
}

impl OpenConversation {
    pub fn unsaved(title: Option<String>, conversation: Conversation) -> Rc<Self> {
        let conversation = Rc::new(conversation.into());
        Rc::new(Self { id: new_id().into(), title: title.into(), conversation, ..Self::default() })
    }

    pub fn loaded(id: &str, header: StoredHeader, conversation: Conversation) -> Rc<Self> {
        let open = Self::unsaved(None, conversation);
        open.id.replace(id.into());
        open.apply_header(header);
        open
    }

    pub fn apply_header(&self, header: StoredHeader) {
        self.rename(header.title);
        self.saved.set(header.events);
    }

    pub fn id(&self) -> String {
        self.id.borrow().clone()
    }

    pub fn title(&self) -> String {
        self.title.borrow().clone().unwrap_or_else(|| self.conversation.borrow().default_title())
    }

    pub fn rename(&self, title: String) {
        self.title.replace(Some(title));
    }

    pub fn is_saved(&self) -> bool {
        self.deleted.get() || self.saved.get() == self.conversation.borrow().entries().len()
    }

    /// Whether it has unsaved events that no write is taking care of, as after a write has failed.
    pub fn is_stuck(&self) -> bool {
        !self.is_saved() && !self.writing.get()
    }

    /// How many of its events the archive has.
    pub fn saved(&self) -> usize {
        self.saved.get()
    }

    /// The archive has none of it, so the next write starts from its first event.
    pub fn forget_saved(&self) {
        self.saved.set(0);
    }

    pub fn set_deleted(&self, deleted: bool) {
        self.deleted.set(deleted);
    }

    pub fn header(&self) -> StoredHeader {
        let mut header = StoredHeader::new(&self.title());
        header.note(self.conversation.borrow().entries());
        StoredHeader { updated: BrowserClock.now(), verdict: self.conversation.borrow().verdict(), ..header }
    }

    /// From here on it is a conversation of its own, and the original is left to the other tab.
    pub fn become_copy(&self) {
        self.rename(title_of_copy(&self.title()));
        self.id.replace(new_id());
        self.forget_saved();
        self.lock.take();
    }

    /// Writes until the archive has every event. If a write is already under way, that one picks up the new events.
    pub async fn write(&self, db: &ConversationDb) -> Result<(), StorageError> {
        if self.writing.replace(true) {
            return Ok(());
        }
        let outcome = self.catch_up(db).await;
        self.writing.set(false);
        if self.deleted.get() || self.conversation.borrow().open_run().is_none() {
            self.lock.take();
        }
        outcome
    }

    async fn catch_up(&self, db: &ConversationDb) -> Result<(), StorageError> {
        while !self.is_saved() {
            let id = self.id();
            // Taken before a run's first event is written, so that no other tab finds the run open and unowned.
            if self.lock.borrow().is_none() {
                // A lock that is taken is no conflict: a tab may only be checking it, or this one still releasing it.
                let lock = web_locks::try_acquire(&id).await.unwrap_or_else(|| web_locks::queue_for(&id));
                self.lock.replace(Some(lock));
                // The conversation may have been deleted during that wait.
                continue;
            }
            let saved = self.saved.get();
            let entries = self.conversation.borrow().entries().get(saved..).unwrap_or_default().to_vec();
            let verdict = self.conversation.borrow().verdict();
            db.append(&id, NewEvents { title: &self.title(), saved, entries: &entries, verdict }).await?;
            self.saved.set(saved + entries.len());
        }
        Ok(())
    }
}
