//! The browser's side of each seam: fetch, the clock, storage, locks, files and the script sandbox. Nothing here draws.

pub mod archive;
pub mod clock;
pub mod crash;
pub mod database;
pub mod doors;
pub mod fetch;
pub mod files;
pub mod intl;
pub mod locks;
pub mod logs;
pub mod page;
pub mod sandbox;

use wasm_bindgen::{JsCast, JsValue};

/// A JavaScript exception in words.
fn describe(error: JsValue) -> String {
    error.dyn_ref::<js_sys::Error>().map_or_else(|| format!("{error:?}"), |error| error.to_string().into())
}
