//! Conversations in IndexedDB: one header each, and one record per event. docs/file-formats.md describes them.

use idb::{
    Database, DatabaseEvent, Factory, KeyRange, ObjectStore, ObjectStoreParams, Query, Transaction, TransactionMode,
};
use js_sys::Array;
use rebound_core::base::document::compact;
use rebound_core::base::time::Clock;
use rebound_core::trace::record::Header;
use rebound_core::trace::{Entry, record};
use wasm_bindgen::JsValue;

use super::clock::BrowserClock;

const HEADERS: &str = "conversations";
const EVENTS: &str = "events";

pub struct Archive(Database);

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("another tab changed it first")]
    Conflict,
    #[error("another tab deleted it")]
    Gone,
    #[error("this browser's storage is full, or it refused the write")]
    Aborted,
    #[error("this browser's storage is full or turned off")]
    Browser(#[from] idb::Error),
}

/// A conversation's records as they are stored.
pub struct Records {
    pub header: String,
    pub events: Vec<String>,
}

impl Archive {
    pub async fn open() -> Result<Self, ArchiveError> {
        let mut request = Factory::new()?.open("rebound", Some(1))?;
        request.on_upgrade_needed(|event| {
            for store in [HEADERS, EVENTS] {
                event
                    .database()
                    .and_then(|database| database.create_object_store(store, ObjectStoreParams::new()))
                    .ok();
            }
        });
        let mut database = request.await?;
        // An open connection would block a newer Rebound's upgrade in another tab.
        database.on_version_change(|event| {
            event.target().and_then(|target| Database::try_from(target).ok()).inspect(Database::close);
        });
        Ok(Self(database))
    }

    fn begin(&self, mode: TransactionMode) -> Result<(Transaction, ObjectStore, ObjectStore), ArchiveError> {
        let transaction = self.0.transaction(&[HEADERS, EVENTS], mode)?;
        let (headers, events) = (transaction.object_store(HEADERS)?, transaction.object_store(EVENTS)?);
        Ok((transaction, headers, events))
    }

    /// Each id with its stored header.
    pub async fn list(&self) -> Result<Vec<(String, String)>, ArchiveError> {
        let (_transaction, headers, _) = self.begin(TransactionMode::ReadOnly)?;
        let (ids, texts) = (headers.get_all_keys(None, None)?.await?, headers.get_all(None, None)?.await?);
        Ok(ids.iter().map(text).zip(texts.iter().map(text)).collect())
    }

    /// The header, and the events after the first `known`.
    pub async fn load(&self, id: &str, known: usize) -> Result<Option<Records>, ArchiveError> {
        let (_transaction, headers, events) = self.begin(TransactionMode::ReadOnly)?;
        let Some(header) = headers.get(JsValue::from(id))?.await? else { return Ok(None) };
        let events = events.get_all(Some(events_of(id, known)?), None)?.await?;
        Ok(Some(Records { header: text(&header), events: events.iter().map(text).collect() }))
    }

    /// Adds events after the `saved` that this tab knows of. If the archive has any other number, nothing is written.
    pub async fn append(&self, id: &str, title: &str, saved: usize, entries: &[Entry]) -> Result<(), ArchiveError> {
        let (transaction, headers, events) = self.begin(TransactionMode::ReadWrite)?;
        let mut header = match headers.get(JsValue::from(id))?.await? {
            Some(stored) => record::read_header(&text(&stored)).map_err(|_| ArchiveError::Conflict)?,
            None if saved > 0 => return Err(ArchiveError::Gone),
            None => Header::new(title),
        };
        if header.events != saved {
            return Err(ArchiveError::Conflict);
        }
        header.note(entries);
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
            Err(error) => transaction.abort().and(Err(error)).map_err(ArchiveError::from),
        }
    }

    pub async fn rename(&self, id: &str, title: &str) -> Result<(), ArchiveError> {
        let (transaction, headers, _) = self.begin(TransactionMode::ReadWrite)?;
        if let Some(Ok(header)) =
            headers.get(JsValue::from(id))?.await?.map(|stored| record::read_header(&text(&stored)))
        {
            headers.put(&Header { title: title.into(), ..header }.json().into(), Some(&id.into()))?;
        }
        commit(transaction).await
    }

    /// Puts back what [`Archive::load`] gave.
    pub async fn restore(&self, id: &str, records: &Records) -> Result<(), ArchiveError> {
        let (transaction, headers, events) = self.begin(TransactionMode::ReadWrite)?;
        for (position, event) in records.events.iter().enumerate() {
            events.put(&event.into(), Some(&key(id, position as f64)))?;
        }
        headers.put(&records.header.as_str().into(), Some(&id.into()))?;
        commit(transaction).await
    }

    pub async fn delete(&self, id: &str) -> Result<(), ArchiveError> {
        let (transaction, headers, events) = self.begin(TransactionMode::ReadWrite)?;
        headers.delete(JsValue::from(id))?;
        events.delete(events_of(id, 0)?)?;
        commit(transaction).await
    }
}

async fn commit(transaction: Transaction) -> Result<(), ArchiveError> {
    if transaction.await.is_ok_and(|result| result.is_committed()) { Ok(()) } else { Err(ArchiveError::Aborted) }
}

fn key(id: &str, position: f64) -> JsValue {
    Array::of2(&id.into(), &position.into()).into()
}

fn events_of(id: &str, first: usize) -> Result<Query, idb::Error> {
    Ok(KeyRange::bound(&key(id, first as f64), &key(id, f64::INFINITY), None, None)?.into())
}

/// Anything but a string is unreadable, and is reported as such when it is parsed.
fn text(value: &JsValue) -> String {
    value.as_string().unwrap_or_else(|| format!("{value:?}"))
}
