//! Keeps values in `sessionStorage`, so that they belong to one tab and outlive its reloads.

use leptos::prelude::*;
use rebound_base::versioned::{FileFormat, compact};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::components::{Binding, bind};
use crate::platform::window::WebStorage;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    value: T,
}

/// Makes a signal that is saved under this name. Where the browser keeps nothing, it is an ordinary signal.
pub fn signal<T: Default + Serialize + DeserializeOwned + Send + Sync + 'static>(name: &'static str) -> RwSignal<T> {
    let (format, key) = (FileFormat { name, version: 1, limit_mb: 5 }, format!("rebound.{name}"));
    let before = WebStorage::Session.get(&key).and_then(|text| format.read::<Envelope<T>>(&text).ok());
    let signal = RwSignal::new(before.map(|envelope| envelope.value).unwrap_or_default());
    Effect::new(move || {
        signal.with(|value| WebStorage::Session.set(&key, &compact(&format.wrap(&Envelope { value })))).ok();
    });
    signal
}

/// Binds a text that is being typed in a view, and is there again when the view is.
pub fn draft(name: &'static str) -> Binding<String> {
    let text = signal::<String>(name);
    bind(move || text.try_get().unwrap_or_default(), move |typed| text.set(typed))
}
