//! Holds what the page's IndexedDB databases share. Each record is a text, and a list's keys are `[name, position]`.

use idb::{Database, DatabaseEvent, Factory, KeyRange, ObjectStoreParams, Query, Transaction};
use js_sys::Array;
use wasm_bindgen::JsValue;

/// The reason why a database could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum StorageError {
    /// The database holds something other than what the write builds on.
    #[error("another tab changed it first")]
    Conflict,
    /// The conversation that the write adds to has been deleted.
    #[error("another tab deleted it")]
    Gone,
    /// The transaction was not committed.
    #[error("this browser's storage is full, or it refused the write")]
    Aborted,
    /// The browser refused a request.
    #[error("this browser's storage is full or turned off")]
    Browser(#[from] idb::Error),
}

/// Opens a database, and creates these stores in it if it is new.
pub async fn open(name: &str, stores: &'static [&str]) -> Result<Database, StorageError> {
    let mut request = Factory::new()?.open(name, Some(1))?;
    request.on_upgrade_needed(move |event| {
        for store in stores {
            // A store that is missing fails every transaction, which is reported then.
            event.database().and_then(|database| database.create_object_store(store, ObjectStoreParams::new())).ok();
        }
    });
    let mut database = request.await?;
    // An open connection would block a newer Rebound's upgrade in another tab.
    database.on_version_change(|event| {
        event.target().and_then(|target| Database::try_from(target).ok()).inspect(Database::close);
    });
    Ok(database)
}

/// Waits until a transaction has been committed, or says that it was not.
pub async fn commit(transaction: Transaction) -> Result<(), StorageError> {
    if transaction.await.is_ok_and(|result| result.is_committed()) { Ok(()) } else { Err(StorageError::Aborted) }
}

/// Makes the key of one item in the list of this name.
pub fn key(name: &str, position: f64) -> JsValue {
    Array::of2(&name.into(), &position.into()).into()
}

/// Makes the range of a list's keys from position `first` on.
pub fn keys_from(name: &str, first: usize) -> Result<Query, idb::Error> {
    Ok(KeyRange::bound(&key(name, first as f64), &key(name, f64::INFINITY), None, None)?.into())
}

/// Reads a record as text. Anything but a string is unreadable, and is reported as such when it is parsed.
pub fn text(value: &JsValue) -> String {
    value.as_string().unwrap_or_else(|| format!("{value:?}"))
}
