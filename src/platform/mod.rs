//! Wraps the browser's APIs: fetch, the clock, storage, locks, files and the script sandbox. Nothing here draws, or
//! knows of a feature.

pub mod clipboard;
pub mod clock;
pub mod conversation_db;
pub mod fetch;
pub mod files;
pub mod indexed_db;
pub mod intl;
pub mod lazy;
pub mod list_db;
pub mod pacer;
pub mod panic_hook;
pub mod pending_work;
pub mod sandbox;
pub mod served;
pub mod web_locks;
pub mod window;

use wasm_bindgen::{JsCast, JsValue};

/// Puts a JavaScript exception in words.
fn describe(error: JsValue) -> String {
    error.dyn_ref::<js_sys::Error>().map_or_else(|| format!("{error:?}"), |error| error.to_string().into())
}
