//! Names the notices that say that conversations cannot be saved or read.

use crate::features::notices::{Notices, Topic};
use crate::platform::indexed_db::StorageError;

/// The topic of a failure to save a conversation.
pub const SAVING: Topic = Topic::Saving("conversations");
/// The topic of a failure to read a conversation.
pub const READING: Topic = Topic::Reading("conversations");

/// Tells the user that conversations cannot be saved, and what to do about it.
pub fn cannot_save(notices: Notices, error: &StorageError) {
    let advice = "They are kept in memory until you close this tab: export any that you need.";
    notices.tell(SAVING, format!("Conversations cannot be saved: {error}. {advice}"));
}
