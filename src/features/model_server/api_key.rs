//! Keeps the API key for a model server. A key belongs to the address that it was entered for.

use leptos::prelude::*;
use rebound_base::versioned::FileFormat;
use rebound_llm::transport::ApiKey;
use serde::{Deserialize, Serialize};

use crate::features::notices::Notices;
use crate::features::storage::Stored;
use crate::settings::Persisted;

const FORMAT: FileFormat = FileFormat { name: "key", version: 1, limit_mb: 1 };

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct EnteredKey {
    address: String,
    key: String,
}

impl Persisted for EnteredKey {}

/// The key that the user entered. It is only saved in the browser if they ask for that.
#[derive(Clone, Copy)]
pub struct ServerKey {
    entered: RwSignal<EnteredKey>,
    /// The stored copy, which is blank unless the user has asked for the key to be kept.
    saved: Stored<EnteredKey>,
    is_kept: RwSignal<bool>,
}

impl ServerKey {
    /// Starts with the key that was kept, if there is one.
    pub fn new(notices: Notices) -> Self {
        let saved = Stored::<EnteredKey>::load(&FORMAT, notices);
        let entered = untrack(|| saved.with(Clone::clone));
        Self { is_kept: RwSignal::new(!entered.key.is_empty()), entered: RwSignal::new(entered), saved }
    }

    /// Gives the key as it was typed, or an empty text for any other address than its own.
    pub fn text_for(self, address: &str) -> String {
        self.entered.with(|entered| if entered.address == address { entered.key.clone() } else { String::new() })
    }

    /// Gives the key to send to this address, if there is one, or says why it cannot be sent.
    pub fn key_for(self, address: &str) -> Result<Option<ApiKey>, &'static str> {
        ApiKey::read(&self.text_for(address))
    }

    /// Replaces the key with one for this address.
    pub fn enter(self, address: String, key: String) {
        self.entered.set(EnteredKey { address, key });
        self.keep(self.is_kept.get_untracked());
    }

    /// Says whether the key is saved in this browser.
    pub fn is_kept(self) -> bool {
        self.is_kept.get()
    }

    /// Saves the key in this browser, or removes the saved copy.
    pub fn keep(self, is_kept: bool) {
        self.is_kept.set(is_kept);
        self.saved.update(|saved| *saved = if is_kept { self.entered.get_untracked() } else { EnteredKey::default() });
    }
}
