//! Deletes a conversation, and brings it back on Undo.

use std::rc::Rc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::text::clip;

use super::ChatHistory;
use super::open_conversation::{OpenConversation, new_id, title_of_copy};
use super::storage_errors::SAVING;
use crate::features::notices::Topic;
use crate::platform::conversation_db::StoredRecords;
use crate::platform::indexed_db::StorageError;
use crate::platform::pending_work;

const RESTORED_AS_COPY: &str = "Another tab went on with that conversation in a different way, so it came back as a copy. Both are in the history.";

/// All that is needed to undo a deletion.
struct Deleted {
    id: String,
    title: String,
    records: Option<StoredRecords>,
    open: Option<Rc<OpenConversation>>,
    was_shown: bool,
}

impl ChatHistory {
    /// Stops the conversation's run, deletes it here and in the database, and offers Undo.
    pub async fn delete(self, id: String, title: String) {
        let (open, was_shown) = (self.find_open(&id), self.current.get_value().id() == id);
        if let Some(open) = &open {
            open.set_deleted(true);
            self.pane.live_run_of(&open.conversation).inspect(|run| run.stop());
        }
        self.unsaved.update_value(|unsaved| unsaved.retain(|open| open.id() != id));
        if was_shown {
            self.new_chat();
        }
        let outcome = match self.db.get_value().await {
            Some(db) => db.delete(&id).await,
            None => Ok(None),
        };
        match outcome {
            Ok(records) => {
                self.broadcast_deletion(&id);
                self.offer_undo(Deleted { id, title: clip(&title, 40), records, open, was_shown });
            }
            Err(error) => {
                if let Some(open) = open {
                    open.set_deleted(false);
                    self.save(open);
                }
                self.notices.tell(Topic::Conversation, format!("The conversation could not be deleted: {error}."));
            }
        }
    }

    fn offer_undo(self, deleted: Deleted) {
        let message = format!("Deleted “{}”.", deleted.title);
        self.notices.undo.offer(message, move || spawn_local(self.undo_delete(deleted)));
    }

    async fn undo_delete(self, mut deleted: Deleted) {
        let _pending = pending_work::begin(format!("bringing back “{}”", deleted.title));
        let id = match self.restore_records(&mut deleted).await {
            Ok(id) => id,
            Err(error) => {
                self.notices.tell(SAVING, format!("The conversation could not be brought back: {error}."));
                return self.offer_undo(deleted);
            }
        };
        self.broadcast_change(&id);
        if let Some(open) = &deleted.open {
            open.set_deleted(false);
            if deleted.records.is_none() {
                open.forget_saved();
            }
        }
        let should_show = deleted.was_shown && self.pane.run_signals.with_untracked(Vec::is_empty);
        match deleted.open.filter(|open| !open.is_saved()) {
            Some(open) => {
                if id != deleted.id {
                    open.become_copy();
                }
                if should_show {
                    self.show(open.clone());
                }
                self.save(open);
            }
            // It is read from the database, which may have more of it than this tab ever saw.
            None if should_show => self.open(id.clone()).await,
            None => {}
        }
        if id != deleted.id {
            self.notices.tell(Topic::Conversation, RESTORED_AS_COPY);
        }
    }

    /// Puts the records back, and gives the id that they now have. That is a new one if other events have taken their
    /// place.
    async fn restore_records(self, Deleted { id, records, .. }: &mut Deleted) -> Result<String, StorageError> {
        let Some((db, records)) = self.db.get_value().await.zip(records.as_mut()) else {
            return Ok(id.clone());
        };
        match db.restore(id, records).await {
            Err(StorageError::Conflict) => {
                let copy = new_id();
                records.edit_header(|header| header.title = title_of_copy(&header.title));
                db.restore(&copy, records).await.map(|()| copy)
            }
            outcome => outcome.map(|()| id.clone()),
        }
    }
}
