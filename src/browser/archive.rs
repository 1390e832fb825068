//! Conversations in IndexedDB: one header each, and one record per event. docs/file-formats.md describes them.

use idb::{Database, ObjectStore, Transaction, TransactionMode};
use rebound_core::base::document::compact;
use rebound_core::base::time::Clock;
use rebound_core::scenario::Verdict;
use rebound_core::trace::record::Header;
use rebound_core::trace::{Entry, record};
use wasm_bindgen::JsValue;

use super::clock::BrowserClock;
use super::database::{StorageError, commit, key, keys_from, open, text};

const HEADERS: &str = "conversations";
const EVENTS: &str = "events";

pub struct Archive(Database);

/// A conversation's records as they are stored.
pub struct Records {
    pub header: String,
    pub events: Vec<String>,
}

pub struct Addition<'a> {
    /// Only used for a conversation that is new.
    pub title: &'a str,
    /// How many events come before these.
    pub saved: usize,
    pub entries: &'a [Entry],
    pub verdict: Option<Verdict>,
}

impl Archive {
    pub async fn open() -> Result<Self, StorageError> {
        open("rebound", &[HEADERS, EVENTS]).await.map(Self)
    }

    fn begin(&self, mode: TransactionMode) -> Result<(Transaction, ObjectStore, ObjectStore), StorageError> {
        let transaction = self.0.transaction(&[HEADERS, EVENTS], mode)?;
        let (headers, events) = (transaction.object_store(HEADERS)?, transaction.object_store(EVENTS)?);
        Ok((transaction, headers, events))
    }

    /// Each id with its stored header.
    pub async fn list(&self) -> Result<Vec<(String, String)>, StorageError> {
        let (_transaction, headers, _) = self.begin(TransactionMode::ReadOnly)?;
        let (ids, texts) = (headers.get_all_keys(None, None)?.await?, headers.get_all(None, None)?.await?);
        Ok(ids.iter().map(text).zip(texts.iter().map(text)).collect())
    }

    /// The header, and the events after the first `known`.
    pub async fn load(&self, id: &str, known: usize) -> Result<Option<Records>, StorageError> {
        let (_transaction, headers, events) = self.begin(TransactionMode::ReadOnly)?;
        let Some(header) = headers.get(JsValue::from(id))?.await? else { return Ok(None) };
        let events = events.get_all(Some(keys_from(id, known)?), None)?.await?;
        Ok(Some(Records { header: text(&header), events: events.iter().map(text).collect() }))
    }

    /// If the archive has any other number of events than `saved`, nothing is written.
    pub async fn append(
        &self,
        id: &str,
        Addition { title, saved, entries, verdict }: Addition<'_>,
    ) -> Result<(), StorageError> {
        let (transaction, headers, events) = self.begin(TransactionMode::ReadWrite)?;
        let mut header = match headers.get(JsValue::from(id))?.await? {
            Some(stored) => record::read_header(&text(&stored)).map_err(|_| StorageError::Conflict)?,
            None if saved > 0 => return Err(StorageError::Gone),
            None => Header::new(title),
        };
        if header.events != saved {
            return Err(StorageError::Conflict);
        }
        header.note(entries);
        header.verdict = verdict;
        // An import is filed under today, whenever its events were.
        header.updated = BrowserClock.now();
        let write = || {
            for (position, entry) in (saved..).zip(entries) {
                events.add(&compact(entry).into(), Some(&key(id, position as f64)))?;
            }
            headers.put(&header.json().into(), Some(&id.into()))
        };
        match write() {
            Ok(_) => commit(transaction).await,
            // Or else the events before the one that failed would be committed without their header.
            Err(error) => transaction.abort().and(Err(error)).map_err(StorageError::from),
        }
    }

    pub async fn rename(&self, id: &str, title: &str) -> Result<(), StorageError> {
        let (transaction, headers, _) = self.begin(TransactionMode::ReadWrite)?;
        if let Some(Ok(header)) =
            headers.get(JsValue::from(id))?.await?.map(|stored| record::read_header(&text(&stored)))
        {
            headers.put(&Header { title: title.into(), ..header }.json().into(), Some(&id.into()))?;
        }
        commit(transaction).await
    }

    /// Puts back what [`Archive::load`] gave.
    pub async fn restore(&self, id: &str, records: &Records) -> Result<(), StorageError> {
        let (transaction, headers, events) = self.begin(TransactionMode::ReadWrite)?;
        for (position, event) in records.events.iter().enumerate() {
            events.put(&event.into(), Some(&key(id, position as f64)))?;
        }
        headers.put(&records.header.as_str().into(), Some(&id.into()))?;
        commit(transaction).await
    }

    pub async fn delete(&self, id: &str) -> Result<(), StorageError> {
        let (transaction, headers, events) = self.begin(TransactionMode::ReadWrite)?;
        headers.delete(JsValue::from(id))?;
        events.delete(keys_from(id, 0)?)?;
        commit(transaction).await
    }
}
