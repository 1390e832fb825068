//! Deleting a conversation, and bringing it back.

use std::rc::Rc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::text::clip;

use super::Library;
use super::open_conversation::{Held, new_id, title_of_copy};
use super::storage_errors::SAVING;
use crate::features::notices::Topic;
use crate::platform::conversation_db::Records;
use crate::platform::indexed_db::StorageError;
use crate::platform::pending_work;

const RESTORED_AS_COPY: &str = "Another tab went on with that conversation in a different way, so it came back as a copy. Both are in the history.";

/// All that is needed to undo it.
struct Deleted {
    id: String,
    title: String,
    records: Option<Records>,
    held: Option<Rc<Held>>,
    was_shown: bool,
}

impl Library {
    pub async fn delete(self, id: String, title: String) {
        let (held, was_shown) = (self.held(&id), self.current.get_value().id() == id);
        if let Some(held) = &held {
            held.set_deleted(true);
            self.chat.live_run_of(&held.conversation).inspect(|run| run.stop());
        }
        self.unsaved.update_value(|unsaved| unsaved.retain(|held| held.id() != id));
        if was_shown {
            self.new_chat();
        }
        let outcome = match self.archive.get_value().await {
            Some(archive) => archive.delete(&id).await,
            None => Ok(None),
        };
        match outcome {
            Ok(records) => {
                self.announce_deletion(&id);
                self.offer_undo(Deleted { id, title: clip(&title, 40), records, held, was_shown });
            }
            Err(error) => {
                if let Some(held) = held {
                    held.set_deleted(false);
                    self.save(held);
                }
                self.notices.tell(Topic::Conversation, format!("The conversation could not be deleted: {error}."));
            }
        }
    }

    fn offer_undo(self, deleted: Deleted) {
        let said = format!("Deleted “{}”.", deleted.title);
        self.notices.undo.offer(said, move || spawn_local(self.bring_back(deleted)));
    }

    async fn bring_back(self, mut deleted: Deleted) {
        let _pending = pending_work::begin(format!("bringing back “{}”", deleted.title));
        let id = match self.restore_records(&mut deleted).await {
            Ok(id) => id,
            Err(error) => {
                self.notices.tell(SAVING, format!("The conversation could not be brought back: {error}."));
                return self.offer_undo(deleted);
            }
        };
        self.announce(&id);
        if let Some(held) = &deleted.held {
            held.set_deleted(false);
            if deleted.records.is_none() {
                held.forget_saved();
            }
        }
        let should_show = deleted.was_shown && self.chat.rows.with_untracked(Vec::is_empty);
        match deleted.held.filter(|held| !held.is_saved()) {
            Some(held) => {
                if id != deleted.id {
                    held.branch_off();
                }
                if should_show {
                    self.show(held.clone());
                }
                self.save(held);
            }
            // It is read from the archive, which may have more of it than this tab ever saw.
            None if should_show => self.open(id.clone()).await,
            None => {}
        }
        if id != deleted.id {
            self.notices.tell(Topic::Conversation, RESTORED_AS_COPY);
        }
    }

    /// Puts the records back, and gives the id that they now have. That is a new one if other events have taken their place.
    async fn restore_records(self, Deleted { id, records, .. }: &mut Deleted) -> Result<String, StorageError> {
        let Some((archive, records)) = self.archive.get_value().await.zip(records.as_mut()) else {
            return Ok(id.clone());
        };
        match archive.restore(id, records).await {
            Err(StorageError::Conflict) => {
                let copy = new_id();
                records.edit_header(|header| header.title = title_of_copy(&header.title));
                archive.restore(&copy, records).await.map(|()| copy)
            }
            outcome => outcome.map(|()| id.clone()),
        }
    }
}
