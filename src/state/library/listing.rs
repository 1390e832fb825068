//! What the history's sidebar does with the saved conversations.

use std::rc::Rc;

use leptos::prelude::*;
use rebound_core::trace::record;
use rebound_core::trace::record::Header;

use super::held::Held;
use super::{Library, READING, SAVING, cannot_save};
use crate::browser::archive::Records;
use crate::browser::files;

#[derive(Clone, PartialEq)]
pub struct Listed {
    pub id: String,
    /// Or why it cannot be read.
    pub header: Result<Header, String>,
}

impl Library {
    /// Newest first, and unreadable ones last.
    pub async fn list(self) -> Vec<Listed> {
        let stored = match self.archive.get_value().await {
            Some(archive) => archive
                .list()
                .await
                .inspect_err(|error| self.notices.tell(READING, format!("The history could not be read: {error}.")))
                .unwrap_or_default(),
            None => Vec::new(),
        };
        let stored = stored.into_iter().filter(|(id, _)| self.in_memory(id).is_none());
        let describe = |(id, text): (String, String)| {
            let damaged = self.damaged.with_value(|damaged| damaged.iter().find(|it| it.id == id).cloned());
            damaged
                .unwrap_or_else(|| Listed { id, header: record::read_header(&text).map_err(|error| error.to_string()) })
        };
        let mut listed: Vec<Listed> = stored.map(describe).collect();
        listed.extend(self.unsaved.get_value().iter().map(|held| Listed { id: held.id(), header: Ok(held.header()) }));
        listed.sort_unstable_by_key(|it| std::cmp::Reverse(it.header.as_ref().ok().map(|header| header.updated)));
        listed
    }

    pub(super) fn held(self, id: &str) -> Option<Rc<Held>> {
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
            archive.delete(&id).await.unwrap_or_else(|error| {
                self.notices.tell(SAVING, format!("The conversation could not be deleted: {error}."))
            });
        }
        self.announce(&id);
    }

    /// The records exactly as stored, one per line, for a conversation that cannot be opened.
    pub async fn download_records(self, id: String) {
        if let Some(Records { header, events }) = self.records(&id, 0).await {
            files::save("rebound-records.jsonl", "application/jsonl", &format!("{header}\n{}\n", events.join("\n")));
        }
    }
}
