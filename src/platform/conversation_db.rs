//! Stores conversations in IndexedDB, as one header each and one record per event.

use idb::{Database, ObjectStore, Transaction, TransactionMode};
use rebound_base::time::Clock;
use rebound_base::versioned::compact;
use rebound_core::trace::stored::StoredHeader;
use rebound_core::trace::{Entry, stored};
use rebound_core::verdict::Verdict;
use wasm_bindgen::JsValue;

use super::clock::BrowserClock;
use super::indexed_db::{StorageError, commit, key, keys_from, open, text};

const HEADERS: &str = "conversations";
const EVENTS: &str = "events";
const MAX_EVENTS_IN_A_TASK: usize = 500;
const MAX_BYTES_IN_A_TASK: usize = 1 << 20;

/// The open database of conversations, which all tabs share.
pub struct ConversationDb(Database);

/// A conversation's records as they are stored.
pub struct StoredRecords {
    /// The header, as JSON.
    pub header: String,
    /// The events in their order, each as JSON.
    pub events: Vec<String>,
}

impl StoredRecords {
    /// Changes the header, unless it cannot be read.
    pub fn edit_header(&mut self, change: impl FnOnce(&mut StoredHeader)) {
        if let Ok(mut header) = stored::read_header(&self.header) {
            change(&mut header);
            self.header = header.json();
        }
    }
}

/// The events that are to be added to a stored conversation.
pub struct NewEvents<'a> {
    /// The title, which is only used for a conversation that is new.
    pub title: &'a str,
    /// The number of events that come before these.
    pub saved: usize,
    /// The events to add, in their order.
    pub entries: &'a [Entry],
    /// The conversation's verdict after them, for its header.
    pub verdict: Option<Verdict>,
}

impl ConversationDb {
    /// Opens the database, and creates it on a first visit.
    pub async fn open() -> Result<Self, StorageError> {
        open("rebound", &[HEADERS, EVENTS]).await.map(Self)
    }

    fn begin(&self, mode: TransactionMode) -> Result<(Transaction, ObjectStore, ObjectStore), StorageError> {
        let transaction = self.0.transaction(&[HEADERS, EVENTS], mode)?;
        let (headers, events) = (transaction.object_store(HEADERS)?, transaction.object_store(EVENTS)?);
        Ok((transaction, headers, events))
    }

    /// Gives each conversation's id with its stored header.
    pub async fn list(&self) -> Result<Vec<(String, String)>, StorageError> {
        let (_transaction, headers, _) = self.begin(TransactionMode::ReadOnly)?;
        let (ids, texts) = (headers.get_all_keys(None, None)?.await?, headers.get_all(None, None)?.await?);
        Ok(ids.iter().map(text).zip(texts.iter().map(text)).collect())
    }

    /// Reads the header, and the events after the first `known`. It gives `None` if there is no such conversation.
    pub async fn load(&self, id: &str, known: usize) -> Result<Option<StoredRecords>, StorageError> {
        let (_transaction, headers, events) = self.begin(TransactionMode::ReadOnly)?;
        read(&headers, &events, id, known).await
    }

    /// Reads the header alone, or gives `None` if it is missing or cannot be read.
    pub async fn header(&self, id: &str) -> Option<StoredHeader> {
        let (_transaction, headers, _) = self.begin(TransactionMode::ReadOnly).ok()?;
        stored::read_header(&text(&headers.get(JsValue::from(id)).ok()?.await.ok()??)).ok()
    }

    /// Adds events after the first `saved`, skipping any that are there already.
    ///
    /// If the database holds other events in their place, or fewer than `saved`, nothing is written.
    pub async fn append(
        &self,
        id: &str,
        NewEvents { title, saved, entries, verdict }: NewEvents<'_>,
    ) -> Result<(), StorageError> {
        let (transaction, headers, events) = self.begin(TransactionMode::ReadWrite)?;
        let mut header = match headers.get(JsValue::from(id))?.await? {
            Some(stored) => stored::read_header(&text(&stored)).map_err(|_| StorageError::Conflict)?,
            None if saved > 0 => return Err(StorageError::Gone),
            None => StoredHeader::new(title),
        };
        let already_stored = header.events.checked_sub(saved).ok_or(StorageError::Conflict)?;
        if already_stored > 0 {
            let stored = events.get_all(Some(keys_from(id, saved)?), None)?.await?;
            if stored.iter().zip(entries).any(|(stored, entry)| text(stored) != compact(entry)) {
                return Err(StorageError::Conflict);
            }
        }
        let (first, entries) = (header.events, entries.get(already_stored..).unwrap_or_default());
        if entries.is_empty() {
            return Ok(());
        }
        header.note(entries);
        header.verdict = verdict;
        // An import is filed under today, whenever its events were.
        header.updated = BrowserClock.now();
        let write = async {
            let mut bytes = 0;
            for (count, (position, entry)) in (1..).zip((first..).zip(entries)) {
                let json = compact(entry);
                bytes += json.len();
                let request = events.add(&json.into(), Some(&key(id, position as f64)))?;
                // Waiting for a request gives the browser a turn, and keeps the transaction open.
                if count % MAX_EVENTS_IN_A_TASK == 0 || bytes > MAX_BYTES_IN_A_TASK {
                    request.await?;
                    bytes = 0;
                }
            }
            headers.put(&header.json().into(), Some(&id.into()))
        };
        let written = write.await.map(drop);
        commit_whole(transaction, written).await
    }

    /// Changes the title in a conversation's header, unless that is missing or cannot be read.
    pub async fn rename(&self, id: &str, title: &str) -> Result<(), StorageError> {
        let (transaction, headers, _) = self.begin(TransactionMode::ReadWrite)?;
        if let Some(Ok(header)) =
            headers.get(JsValue::from(id))?.await?.map(|stored| stored::read_header(&text(&stored)))
        {
            headers.put(&StoredHeader { title: title.into(), ..header }.json().into(), Some(&id.into()))?;
        }
        commit(transaction).await
    }

    /// Replaces the header, unless another tab has changed it since it was read as `expected`.
    pub async fn replace_header(&self, id: &str, expected: &str, header: &StoredHeader) -> Result<(), StorageError> {
        let (transaction, headers, _) = self.begin(TransactionMode::ReadWrite)?;
        if headers.get(JsValue::from(id))?.await?.is_some_and(|stored| text(&stored) == expected) {
            headers.put(&header.json().into(), Some(&id.into()))?;
        }
        commit(transaction).await
    }

    /// Puts back what [`ConversationDb::delete`] gave, without ever shortening or changing what is stored.
    ///
    /// Another tab may have saved the conversation again since. If it has all of these events, nothing is written. If
    /// it has other events in their place, that is a conflict.
    pub async fn restore(&self, id: &str, records: &StoredRecords) -> Result<(), StorageError> {
        let (transaction, headers, events) = self.begin(TransactionMode::ReadWrite)?;
        if let Some(stored) = read(&headers, &events, id, 0).await? {
            if stored.events.iter().zip(&records.events).any(|(stored, restored)| stored != restored) {
                return Err(StorageError::Conflict);
            }
            if stored.events.len() >= records.events.len() {
                return Ok(());
            }
        }
        let write = || {
            for (position, event) in records.events.iter().enumerate() {
                events.put(&event.into(), Some(&key(id, position as f64)))?;
            }
            headers.put(&records.header.as_str().into(), Some(&id.into()))
        };
        let written = write().map(drop);
        commit_whole(transaction, written).await
    }

    /// Deletes a conversation and gives its records. One transaction does both, so no event can arrive in between.
    pub async fn delete(&self, id: &str) -> Result<Option<StoredRecords>, StorageError> {
        let (transaction, headers, events) = self.begin(TransactionMode::ReadWrite)?;
        let records = read(&headers, &events, id, 0).await?;
        headers.delete(JsValue::from(id))?;
        events.delete(keys_from(id, 0)?)?;
        commit(transaction).await.map(|()| records)
    }
}

async fn read(
    headers: &ObjectStore,
    events: &ObjectStore,
    id: &str,
    known: usize,
) -> Result<Option<StoredRecords>, StorageError> {
    let Some(header) = headers.get(JsValue::from(id))?.await? else { return Ok(None) };
    let events = events.get_all(Some(keys_from(id, known)?), None)?.await?;
    Ok(Some(StoredRecords { header: text(&header), events: events.iter().map(text).collect() }))
}

/// Commits, or aborts if a write failed, since the events before that one would otherwise be committed without their
/// header.
async fn commit_whole(transaction: Transaction, written: Result<(), idb::Error>) -> Result<(), StorageError> {
    match written {
        Ok(()) => commit(transaction).await,
        Err(error) => transaction.abort().and(Err(error)).map_err(StorageError::from),
    }
}
