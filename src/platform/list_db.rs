//! Stores named lists of texts in IndexedDB, for work that is not a conversation: a batch's trials, and a lesson's
//! runs.

use idb::{Database, ObjectStore, Transaction, TransactionMode};

use super::indexed_db::{StorageError, commit, key, keys_from, open, text};

const LINES: &str = "lines";

/// The open database of lists.
pub struct ListDb(Database);

impl ListDb {
    /// Opens the database. It is one of its own, so that a tab of an older Rebound can still open the conversations.
    pub async fn open() -> Result<Self, StorageError> {
        open("rebound-work", &[LINES]).await.map(Self)
    }

    fn begin(&self, mode: TransactionMode) -> Result<(Transaction, ObjectStore), StorageError> {
        let transaction = self.0.transaction(&[LINES], mode)?;
        let lines = transaction.object_store(LINES)?;
        Ok((transaction, lines))
    }

    /// Reads the list of this name, which is empty if there is none.
    pub async fn read(&self, name: &str) -> Result<Vec<String>, StorageError> {
        let (_transaction, lines) = self.begin(TransactionMode::ReadOnly)?;
        Ok(lines.get_all(Some(keys_from(name, 0)?), None)?.await?.iter().map(text).collect())
    }

    /// Replaces all that follows the first `kept` lines.
    pub async fn write(&self, name: &str, kept: usize, new: &[String]) -> Result<(), StorageError> {
        let (transaction, lines) = self.begin(TransactionMode::ReadWrite)?;
        lines.delete(keys_from(name, kept)?)?;
        for (position, line) in (kept..).zip(new) {
            lines.put(&line.into(), Some(&key(name, position as f64)))?;
        }
        commit(transaction).await
    }
}
