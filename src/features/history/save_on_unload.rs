//! Rescues the last events of a tab that is closing. IndexedDB would not finish writing them, but `localStorage` does.

use std::rc::Rc;

use rebound_base::text::clip;
use rebound_base::versioned::{FileFormat, compact};
use rebound_core::trace::Entry;
use rebound_core::verdict::Verdict;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::open_conversation::{OpenConversation, title_of_copy};
use super::storage_errors::{SAVING, cannot_save};
use crate::features::notices::Notices;
use crate::platform::conversation_db::{ConversationDb, NewEvents};
use crate::platform::indexed_db::StorageError;
use crate::platform::window::WebStorage;
use crate::platform::{lazy, pending_work};

const KEY: &str = "rebound.unsaved";

/// A place in web storage to leave events in.
struct Stash {
    storage: WebStorage,
    format: FileFormat,
}

/// The stash from which any tab can recover events. It is small, since it must leave room for the settings.
const SHARED: Stash =
    Stash { storage: WebStorage::Local, format: FileFormat { name: "unsaved", version: 2, limit_mb: 1 } };
/// The stash for what is too large for the shared one. It outlives a reload, but not the tab.
const OWN: Stash =
    Stash { storage: WebStorage::Session, format: FileFormat { name: "unsaved", version: 2, limit_mb: 5 } };

#[derive(Default, Serialize, Deserialize)]
struct Unsaved {
    tails: Vec<UnsavedEvents>,
}

/// The tail of a conversation: its last events, which the database does not have.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct UnsavedEvents {
    id: String,
    title: String,
    /// The number of events that come before these.
    after: usize,
    /// The events as plain JSON, so that a tab which has none to recover needs no reader for them.
    events: Value,
    verdict: Option<Verdict>,
}

impl Stash {
    fn read(&self) -> Vec<UnsavedEvents> {
        self.storage.get(KEY).and_then(|text| self.format.read::<Unsaved>(&text).ok()).unwrap_or_default().tails
    }

    /// Gives the text that would be stored, or `None` if it is too large.
    fn text_of(&self, tails: Vec<UnsavedEvents>) -> Option<String> {
        Some(compact(&self.format.wrap(&Unsaved { tails })))
            .filter(|json| self.format.check_size(json.len() as u64).is_ok())
    }

    /// Changes the tails that are kept here, and says whether the result could be stored.
    fn update(&self, change: &dyn Fn(&mut Vec<UnsavedEvents>)) -> bool {
        let mut tails = self.read();
        change(&mut tails);
        self.text_of(tails).is_some_and(|json| self.storage.set(KEY, &json).is_ok())
    }
}

fn tails_of(conversations: &[Rc<OpenConversation>]) -> Vec<UnsavedEvents> {
    let tail = |open: &Rc<OpenConversation>| {
        let conversation = open.conversation.borrow();
        let events = compact(&conversation.entries().get(open.saved()..).unwrap_or_default());
        let (events, verdict) = (serde_json::from_str(&events).unwrap_or_default(), conversation.overall_verdict());
        UnsavedEvents { id: open.id(), title: open.title(), after: open.saved(), events, verdict }
    };
    conversations.iter().filter(|open| !open.is_saved()).map(tail).collect()
}

/// Says whether closing the tab now could lose events: the database refuses them, or they are too many to leave for the
/// next tab.
pub fn would_lose_events(conversations: &[Rc<OpenConversation>]) -> bool {
    conversations.iter().any(|open| open.is_stuck())
        || SHARED.text_of(SHARED.read().into_iter().chain(tails_of(conversations)).collect()).is_none()
}

/// Leaves the unsaved events for the next page to recover. If some fit nowhere, that page says so.
pub fn stash(conversations: &[Rc<OpenConversation>]) {
    for tail in tails_of(conversations) {
        if ![SHARED, OWN].iter().any(|place| place.update(&|tails| tails.push(tail.clone()))) {
            pending_work::report_cut_short(&format!("saving “{}”", clip(&tail.title, 40)));
        }
    }
}

/// Moves the events that pages have left into the database. Those that it refuses stay where they are, for another try.
pub async fn recover(db: &ConversationDb, notices: Notices) {
    for place in [SHARED, OWN] {
        for tail in place.read() {
            let Some(read_entries) = lazy::entries_reader().await else { return };
            let entries = read_entries(&compact(&tail.events)).unwrap_or_default();
            match append_or_copy(db, &tail, &entries).await {
                // A conversation that is gone was deleted on purpose.
                Ok(()) | Err(StorageError::Gone) => {}
                Err(error @ StorageError::Conflict) => {
                    let title = clip(&tail.title, 40);
                    notices.tell(SAVING, format!("The last events of “{title}” could not be saved: {error}."));
                }
                Err(error) => {
                    cannot_save(notices, &error);
                    continue;
                }
            }
            place.update(&|tails| tails.retain(|other| *other != tail));
        }
    }
}

/// Adds a tail to its conversation, or to a copy if another tab has added other events in the meantime.
async fn append_or_copy(db: &ConversationDb, tail: &UnsavedEvents, entries: &[Entry]) -> Result<(), StorageError> {
    let new_events = || NewEvents { title: &tail.title, saved: tail.after, entries, verdict: tail.verdict };
    match db.append(&tail.id, new_events()).await {
        Err(StorageError::Conflict) => {}
        outcome => return outcome,
    }
    let mut start = db.load(&tail.id, 0).await?.ok_or(StorageError::Gone)?;
    if start.events.len() < tail.after {
        return Err(StorageError::Conflict);
    }
    start.events.truncate(tail.after);
    start.edit_header(|header| {
        header.title = title_of_copy(&header.title);
        header.events = tail.after;
        header.version_1_events = header.version_1_events.min(tail.after);
    });
    // The id comes from the tail, so that two tabs which recover it at once make one copy.
    let copy = format!("{}-{}", tail.id, entries.last().map_or(0, |entry| entry.at.0));
    db.restore(&copy, &start).await?;
    db.append(&copy, new_events()).await
}
