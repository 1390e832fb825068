//! The sidebar of saved conversations.

mod conversations;
mod delete;
mod list;
mod open_conversation;
mod save_on_unload;
mod storage_errors;
mod tab_sync;
mod view;

pub use conversations::Library;
pub use list::Listed;
pub use view::panel;
