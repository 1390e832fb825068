//! Keeps a value in `localStorage`, and follows the changes that other tabs make to it.

use leptos::ev;
use leptos::prelude::*;
use rebound_base::versioned::{FileFormat, compact};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::components::{Binding, bind};
use crate::features::notices::{Notices, Topic};
use crate::platform::window::WebStorage;
use crate::settings::Persisted;

/// A signal that is saved with every change. It tells the user when it cannot be read or saved.
pub struct Stored<T> {
    value: RwSignal<T>,
    format: &'static FileFormat,
    notices: Notices,
}

impl<T> Clone for Stored<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Stored<T> {}

impl<T: Persisted + Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static> Stored<T> {
    /// Reads the value that is stored under the format's name, or starts with the default.
    pub fn load(format: &'static FileFormat, notices: Notices) -> Self {
        let stored = Self { value: RwSignal::default(), format, notices };
        stored.reload();
        window_event_listener(ev::storage, move |event| {
            if event.key() == Some(stored.key()) {
                stored.reload();
            }
        });
        stored
    }

    fn key(self) -> String {
        format!("rebound.{}", self.format.name)
    }

    fn reload(self) {
        let Some(text) = WebStorage::Local.get(&self.key()) else { return };
        match self.format.read_upgrading(&text, T::upgrade_from_version_1) {
            Ok(value) => self.value.set(value),
            Err(error) => {
                // The next change will write over the original.
                let copy = format!("{}.unreadable", self.key());
                let kept = WebStorage::Local
                    .set(&copy, &text)
                    .map(|()| format!(" A copy is kept in this browser's local storage, as {copy}."));
                let (name, kept) = (self.format.name, kept.unwrap_or_default());
                self.notices.tell(Topic::Reading(name), format!("Your saved {name} could not be read: {error}.{kept}"));
            }
        }
    }

    /// Reads the value, and subscribes to it.
    pub fn with<U>(self, read: impl FnOnce(&T) -> U) -> U {
        self.value.with(read)
    }

    /// Changes the value, and saves it.
    pub fn update<U>(self, change: impl FnOnce(&mut T) -> U) -> U {
        let outcome = change(&mut self.value.write());
        self.save();
        outcome
    }

    /// Binds the value, so that a control can change and save it.
    pub fn binding(self) -> Binding<T> {
        bind(move || self.value.get(), move |changed| self.update(|value| *value = changed))
    }

    fn save(self) {
        let json = self.value.with_untracked(|value| compact(&self.format.wrap(value)));
        let name = self.format.name;
        let refusal = WebStorage::Local.set(&self.key(), &json).err().map(|_| {
            format!(
                "Your {name} cannot be saved: this browser's storage is full or turned off. \
                 Changes last until you close this tab."
            )
        });
        self.notices.set(Topic::Saving(name), refusal);
    }
}
