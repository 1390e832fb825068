//! Saves trials and lessons' runs in the background, and says when it cannot.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::features::notices::{Notices, Topic};
use crate::platform::list_db::ListDb;
use crate::platform::pending_work::PendingWork;

const NOT_SAVED: &str = "Trials and lessons' runs cannot be saved: this browser's storage is full or turned off. \
                         They last until you close this tab.";

/// Keeps named lists of lines in IndexedDB.
#[derive(Clone, Copy)]
pub struct Autosave {
    /// The database, which is opened when it is first needed.
    db: StoredValue<Shared<LocalBoxFuture<'static, Option<Rc<ListDb>>>>, LocalStorage>,
    notices: Notices,
}

impl Autosave {
    /// Makes the handle, without opening the database yet.
    pub fn new(notices: Notices) -> Self {
        let db = async { ListDb::open().await.ok().map(Rc::new) };
        Self { db: StoredValue::new_local(db.boxed_local().shared()), notices }
    }

    /// Reads the list of this name. It is empty if there is no such list, or no storage.
    pub async fn read(self, name: &str) -> Vec<String> {
        let Some(db) = self.db.get_value().await else { return Vec::new() };
        db.read(name).await.unwrap_or_default()
    }

    /// Replaces all that follows the first `kept` lines, in the background.
    pub fn write(self, name: String, kept: usize, lines: Vec<String>) {
        spawn_local(self.save(name, kept, lines));
    }

    /// Writes a new list in the background, and keeps `pending` under way until it is saved.
    pub fn write_guarded(self, name: String, lines: Vec<String>, pending: PendingWork) {
        spawn_local(self.save(name, 0, lines).map(|()| drop(pending)));
    }

    async fn save(self, name: String, kept: usize, lines: Vec<String>) {
        let is_saved = match self.db.get_value().await {
            Some(db) => db.write(&name, kept, &lines).await.is_ok(),
            None => false,
        };
        self.notices.set(Topic::Saving("work"), (!is_saved).then(|| NOT_SAVED.into()));
    }
}
