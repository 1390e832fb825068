//! Holds a conversation in this tab's memory, and brings the database up to date with it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rebound_base::time::Clock;
use rebound_core::trace::Conversation;
use rebound_core::trace::stored::StoredHeader;

use crate::features::runs::SharedConversation;
use crate::platform::clock::BrowserClock;
use crate::platform::conversation_db::{ConversationDb, NewEvents};
use crate::platform::indexed_db::StorageError;
use crate::platform::pacer::Pacer;
use crate::platform::web_locks::WebLock;
use crate::platform::{web_locks, window};

/// A conversation in this tab's memory, which knows how much of it has been saved.
#[derive(Default)]
pub struct OpenConversation {
    id: RefCell<String>,
    /// The title that it was given. While there is none, the conversation's default title is used.
    title: RefCell<Option<String>>,
    /// The events, which a live run and a pane may share.
    pub conversation: SharedConversation,
    saved: Cell<usize>,
    writing: Cell<bool>,
    deleted: Cell<bool>,
    lock: RefCell<Option<WebLock>>,
}

/// Makes an id that no conversation has had.
pub fn new_id() -> String {
    format!("{:08x}{:08x}", window::random(), window::random())
}

/// Gives the title of a conversation that was split off from the one with this title.
pub fn title_of_copy(title: &str) -> String {
    format!("{title} (copy)")
}

impl OpenConversation {
    /// Wraps a conversation that the database does not have yet, under a new id.
    pub fn unsaved(title: Option<String>, conversation: Conversation) -> Rc<Self> {
        let conversation = Rc::new(conversation.into());
        Rc::new(Self { id: new_id().into(), title: title.into(), conversation, ..Self::default() })
    }

    /// Wraps a conversation that has just been read from the database.
    pub fn loaded(id: &str, header: StoredHeader, conversation: Conversation) -> Rc<Self> {
        let open = Self::unsaved(None, conversation);
        open.id.replace(id.into());
        open.apply_header(header);
        open
    }

    /// Takes over the title and the number of saved events from a stored header.
    pub fn apply_header(&self, header: StoredHeader) {
        self.rename(header.title);
        self.saved.set(header.events);
    }

    /// Gives the id under which it is stored. That changes if it becomes a copy.
    pub fn id(&self) -> String {
        self.id.borrow().clone()
    }

    /// Gives the title that it was given, or else its default title.
    pub fn title(&self) -> String {
        self.title.borrow().clone().unwrap_or_else(|| self.conversation.borrow().default_title())
    }

    /// Changes the title in memory only.
    pub fn rename(&self, title: String) {
        self.title.replace(Some(title));
    }

    /// Says whether nothing is left to write, because the database has every event or it was deleted.
    pub fn is_saved(&self) -> bool {
        self.deleted.get() || self.saved.get() == self.conversation.borrow().entries().len()
    }

    /// Says whether it has unsaved events that no write is taking care of, as after a write has failed.
    pub fn is_stuck(&self) -> bool {
        !self.is_saved() && !self.writing.get()
    }

    /// Says how many of its events the database has.
    pub fn saved(&self) -> usize {
        self.saved.get()
    }

    /// Notes that the database has none of it, so that the next write starts from its first event.
    pub fn forget_saved(&self) {
        self.saved.set(0);
    }

    /// Marks it as deleted, which stops all writes, or takes that mark away.
    pub fn set_deleted(&self, deleted: bool) {
        self.deleted.set(deleted);
    }

    /// Builds its header from the events in memory.
    pub fn header(&self) -> StoredHeader {
        let mut header = StoredHeader::new(&self.title());
        header.note(self.conversation.borrow().entries());
        StoredHeader { updated: BrowserClock.now(), verdict: self.conversation.borrow().overall_verdict(), ..header }
    }

    /// Makes it a conversation of its own, with a new id, and leaves the original to the other tab.
    pub fn become_copy(&self) {
        self.rename(title_of_copy(&self.title()));
        self.id.replace(new_id());
        self.forget_saved();
        self.lock.take();
    }

    /// Writes until the database has every event. If a write is already under way, that one picks up the new events.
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
        // The header holds a verdict on every run, and judging a whole import in one task would block the page.
        let (pacer, runs) = (Pacer::start(), self.conversation.borrow().runs().len());
        for position in 0..runs {
            pacer.pause(|| ()).await;
            self.conversation.borrow().prepare_verdict(position);
        }
        while !self.is_saved() {
            let id = self.id();
            // The lock comes before a run's first event, so that no other tab finds the run open and unowned.
            if self.lock.borrow().is_none() {
                // A lock that is taken is no conflict: a tab may only be checking it, or this one still releasing it.
                let lock = web_locks::try_acquire(&id).await.unwrap_or_else(|| web_locks::queue_for(&id));
                self.lock.replace(Some(lock));
                // The conversation may have been deleted during that wait.
                continue;
            }
            let saved = self.saved.get();
            let entries = self.conversation.borrow().entries().get(saved..).unwrap_or_default().to_vec();
            let verdict = self.conversation.borrow().overall_verdict();
            db.append(&id, NewEvents { title: &self.title(), saved, entries: &entries, verdict }).await?;
            self.saved.set(saved + entries.len());
        }
        Ok(())
    }
}
