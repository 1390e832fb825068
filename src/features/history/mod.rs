//! Saves every conversation in the browser as it happens, keeps tabs in step, and lists the conversations in a sidebar.

mod delete;
mod list_and_rename;
mod open_conversation;
mod save_on_unload;
mod state;
mod storage_errors;
mod tab_sync;
mod view;

pub use list_and_rename::HistoryEntry;
pub use state::ChatHistory;
pub use view::panel;
