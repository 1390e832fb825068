//! Values that belong to one tab, and outlive its reloads.

use leptos::prelude::*;
use rebound_base::versioned::{FileFormat, compact};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::components::{Binding, bind};
use crate::platform::window::Storage;

#[derive(Serialize, Deserialize)]
struct Kept<T> {
    value: T,
}

/// Where the browser keeps nothing, it is an ordinary signal.
pub fn kept<T: Default + Serialize + DeserializeOwned + Send + Sync + 'static>(name: &'static str) -> RwSignal<T> {
    let (format, key) = (FileFormat { name, version: 1, limit_mb: 5 }, format!("rebound.{name}"));
    let before = Storage::Tab.get(&key).and_then(|text| format.read::<Kept<T>>(&text).ok());
    let signal = RwSignal::new(before.map(|kept| kept.value).unwrap_or_default());
    Effect::new(move || {
        signal.with(|value| Storage::Tab.set(&key, &compact(&format.wrap(&Kept { value })))).ok();
    });
    signal
}

/// Text that is being typed in a view, and is there again when the view is.
pub fn draft(name: &'static str) -> Binding<String> {
    let text = kept::<String>(name);
    bind(move || text.try_get().unwrap_or_default(), move |typed| text.set(typed))
}
