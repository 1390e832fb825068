//! Lists, renames and downloads the saved conversations, for the history's sidebar.

use std::rc::Rc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::secrets::Masker;
use rebound_core::trace::stored::{self, StoredHeader};

use super::ChatHistory;
use super::open_conversation::OpenConversation;
use super::storage_errors::{READING, cannot_save};
use crate::features::notices::Topic;
use crate::platform::conversation_db::StoredRecords;
use crate::platform::{files, pending_work};

/// One conversation in the history's list.
#[derive(Clone, PartialEq)]
pub struct HistoryEntry {
    /// The id under which the conversation is stored.
    pub id: String,
    /// The conversation's header, or the reason why it cannot be read.
    pub header: Result<StoredHeader, String>,
    /// Whether this tab is driving a run in it.
    pub running: bool,
}

impl ChatHistory {
    /// Lists the conversations. Unreadable ones come first, so that no number of others hides them, and then the
    /// newest.
    pub async fn list(self) -> Vec<HistoryEntry> {
        let stored = match self.db.get_value().await {
            Some(db) => db
                .list()
                .await
                .inspect_err(|error| self.notices.tell(READING, format!("The history could not be read: {error}.")))
                .unwrap_or_default(),
            None => Vec::new(),
        };
        let describe = |(id, text): (String, String)| {
            let damage = self.unreadable.with_value(|unreadable| unreadable.get(&id).cloned());
            let header = damage.map_or_else(|| stored::read_header(&text).map_err(|error| error.to_string()), Err);
            HistoryEntry { running: self.in_memory(&id).is_some_and(|open| self.is_running(&open)), id, header }
        };
        let mut listed: Vec<HistoryEntry> = stored.into_iter().map(describe).collect();
        for open in self.unsaved.get_value() {
            if listed.iter().all(|it| it.id != open.id()) {
                listed.push(HistoryEntry { id: open.id(), header: Ok(open.header()), running: self.is_running(&open) });
            }
        }
        listed.sort_unstable_by_key(|it| it.header.as_ref().ok().map(|header| std::cmp::Reverse(header.updated)));
        listed
    }

    /// Finds a conversation in this tab's memory, whether it is on screen or still being saved.
    pub(super) fn find_open(self, id: &str) -> Option<Rc<OpenConversation>> {
        self.in_memory(id).or_else(|| Some(self.current.get_value()).filter(|open| open.id() == id))
    }

    /// Starts renaming a conversation. A title that is being typed for another one is saved first.
    pub fn start_renaming(self, id: String, title: String) {
        self.finish_renaming();
        self.renaming.set(Some((id, title)));
    }

    /// Saves the title that is being typed, unless it is blank.
    pub fn finish_renaming(self) {
        let named = self.renaming.write().take().filter(|(_, title)| !title.trim().is_empty());
        if let Some((id, title)) = named {
            spawn_local(self.rename(id, title.trim().into()));
        }
    }

    async fn rename(self, id: String, title: String) {
        let _pending = pending_work::begin(format!("saving the title “{title}”"));
        self.find_open(&id).inspect(|open| open.rename(title.clone()));
        if let Some(db) = self.db.get_value().await {
            db.rename(&id, &title).await.unwrap_or_else(|error| cannot_save(self.notices, &error));
        }
        self.broadcast_change(&id);
    }

    /// Downloads the records of a conversation that cannot be opened, one per line, as stored but for their secrets.
    pub async fn download_records(self, id: String) {
        if let Some(StoredRecords { header, events }) = self.records(&id, 0).await {
            let mut masker = Masker::default();
            let lines: String = [header].iter().chain(&events).map(|record| masker.json(record) + "\n").collect();
            files::save("rebound-records.jsonl", "application/jsonl", &lines);
            self.notices.set(Topic::File, masker.notice("the downloaded records"));
        }
    }
}
