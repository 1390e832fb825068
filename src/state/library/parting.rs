//! The last events of a tab that is closing. IndexedDB would not finish writing them, but `localStorage` does.

use std::rc::Rc;

use rebound_core::base::document::{Format, compact};
use rebound_core::scenario::Verdict;
use rebound_core::trace::record;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::held::Held;
use crate::browser::archive::{Addition, Archive};
use crate::browser::doors;
use crate::browser::page::Storage;

const KEY: &str = "rebound.unsaved";
/// It must leave room for the settings.
const FORMAT: Format = Format { name: "unsaved", version: 1, limit_mb: 1 };

#[derive(Default, Serialize, Deserialize)]
struct Unsaved {
    tails: Vec<Tail>,
}

#[derive(Serialize, Deserialize)]
struct Tail {
    id: String,
    title: String,
    /// How many events come before these.
    after: usize,
    /// As plain JSON, so that a tab which has none to file needs no reader for them.
    events: Value,
    verdict: Option<Verdict>,
}

fn read() -> Unsaved {
    Storage::Browser.get(KEY).and_then(|text| FORMAT.read(&text).ok()).unwrap_or_default()
}

fn write(unsaved: &Unsaved) {
    let json = compact(&FORMAT.wrap(unsaved));
    if FORMAT.check_size(json.len() as u64).is_ok() {
        Storage::Browser.set(KEY, &json).ok();
    }
}

pub fn leave(conversations: &[Rc<Held>]) {
    let mut unsaved = read();
    for held in conversations.iter().filter(|held| !held.is_saved()) {
        let events = held.conversation.borrow().entries().get(held.saved()..).unwrap_or_default().to_vec();
        let events = serde_json::from_str(&compact(&events)).unwrap_or_default();
        let verdict = held.conversation.borrow().verdict();
        unsaved.tails.push(Tail { id: held.id(), title: held.title(), after: held.saved(), events, verdict });
        write(&unsaved);
    }
}

pub async fn recover(archive: &Archive) {
    let Unsaved { tails } = read();
    if tails.is_empty() {
        return;
    }
    let Some(read_entries) = doors::entries_reader().await else { return };
    for Tail { id, title, after, events, verdict } in tails {
        let events = read_entries(&compact(&events)).unwrap_or_default();
        // A write that was under way may have gone through.
        let stored = archive.load(&id, after).await.ok().flatten();
        let saved = stored.and_then(|it| record::read_header(&it.header).ok()).map_or(0, |header| header.events);
        let missing = saved.checked_sub(after).and_then(|written| events.get(written..)).unwrap_or_default();
        if !missing.is_empty() {
            archive.append(&id, Addition { title: &title, saved, entries: missing, verdict }).await.ok();
        }
    }
    write(&Unsaved::default());
}
