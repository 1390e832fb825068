//! Keeps the features' state in the browser: for all tabs, for one tab, or as long lists in IndexedDB.
//!
//! Conversations are saved by `history` instead.

mod autosave;
mod local_storage;
pub mod tab_storage;

pub use autosave::Autosave;
pub use local_storage::Stored;
pub use tab_storage::draft;
