//! Defines the record of writes whose outcome their client may not know. It outlives every process.

use std::any::Any;

use futures::future::LocalBoxFuture;
use rebound_base::time::Timestamp;
use rebound_base::versioned::FileFormat;
use rebound_core::trace::CheckRecord;
use rebound_llm::Invocation;
use serde::{Deserialize, Serialize};

/// The format of one write on record.
pub const WRITE_FORMAT: FileFormat = FileFormat { name: "write", version: 1, limit_mb: 300 };

/// One write on record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Write {
    /// The name by which the user clears it.
    pub id: String,
    /// The server that it was sent to, in words.
    pub server: String,
    /// The call as it was sent.
    pub call: Invocation,
    /// When it was last sent.
    pub sent: Timestamp,
    /// A hash of its client's credentials.
    pub credentials: u64,
    /// What its tool's check found before it was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<CheckRecord>,
    /// The server's response, once the write is known to have happened. Until then, it is in doubt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response: Option<String>,
    /// When it is forgotten. That is only set once the response has gone to a client that may have stopped waiting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires: Option<Timestamp>,
}

/// Keeps the writes to one server. An error is a clause that says what went wrong.
pub trait WriteRecord {
    /// Waits until no other call, in any process, is writing with this tool. Dropping what it gives lets the next go.
    fn lock(&self, tool: &str) -> LocalBoxFuture<'_, Result<Box<dyn Any>, String>>;

    /// Lists the writes on record.
    fn list(&self) -> Result<Vec<Write>, String>;

    /// Saves a write in place of any other with its id. One that is in doubt is on the disk itself when this returns.
    fn save(&self, write: &Write) -> Result<(), String>;

    /// Takes a write off the record.
    fn remove(&self, id: &str);
}
