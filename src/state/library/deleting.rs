//! Deleting a conversation, and bringing it back.

use std::rc::Rc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_core::base::text::clip;

use super::held::Held;
use super::{Library, SAVING, cannot_save};
use crate::browser::archive::Records;

/// All that is needed to undo it.
struct Deleted {
    id: String,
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
        let records = self.records(&id, 0).await;
        if let Some(archive) = self.archive.get_value().await
            && let Err(error) = archive.delete(&id).await
        {
            return self.notices.tell(SAVING, format!("The conversation could not be deleted: {error}."));
        }
        self.announce_deletion(&id);
        let deleted = Deleted { id, records, held, was_shown };
        let said = format!("Deleted “{}”.", clip(&title, 40));
        self.notices.undo.offer(said, move || spawn_local(self.bring_back(deleted)));
    }

    async fn bring_back(self, Deleted { id, records, held, was_shown }: Deleted) {
        if let Some((archive, records)) = self.archive.get_value().await.zip(records) {
            archive.restore(&id, &records).await.unwrap_or_else(|error| cannot_save(self.notices, &error));
        }
        if let Some(held) = held {
            held.set_deleted(false);
            if was_shown && self.chat.rows.with_untracked(Vec::is_empty) {
                self.show(held.clone());
            }
            self.save(held);
        }
        self.announce(&id);
    }
}
