//! TODO.

mod autosave;
mod local_storage;
pub mod tab_storage;

pub use autosave::Autosave;
pub use local_storage::Stored;
pub use tab_storage::draft;
