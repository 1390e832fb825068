//! Wraps the window's small services: web storage, the URL and random numbers.

use js_sys::Date;
use rebound_llm::server::diagnostics::OperatingSystem;
use wasm_bindgen::JsValue;
use web_sys::{Location, window};

use super::describe;

/// One of the browser's two stores of texts by key.
#[derive(Clone, Copy)]
pub enum WebStorage {
    /// It is `localStorage`, which all tabs share.
    Local,
    /// It is `sessionStorage`, which belongs to one tab and outlives its reloads.
    Session,
}

impl WebStorage {
    fn area(self) -> Result<web_sys::Storage, String> {
        let window = window().ok_or("there is no window")?;
        let area = match self {
            Self::Local => window.local_storage(),
            Self::Session => window.session_storage(),
        };
        area.map_err(describe)?.ok_or_else(|| "storage is turned off".into())
    }

    /// Reads the text under this key, or gives `None` if there is none or storage is off.
    pub fn get(self, key: &str) -> Option<String> {
        self.area().ok()?.get_item(key).ok()?
    }

    /// Stores a text under this key, or says why the browser refused.
    pub fn set(self, key: &str, value: &str) -> Result<(), String> {
        self.area()?.set_item(key, value).map_err(describe)
    }
}

fn location(part: fn(&Location) -> Result<String, JsValue>) -> String {
    window().and_then(|window| part(&window.location()).ok()).unwrap_or_default()
}

/// Gives the scheme, host and port that the page came from.
pub fn origin() -> String {
    location(Location::origin)
}

/// Gives the file's name, if the page was opened from disk.
pub fn file_on_disk() -> Option<String> {
    location(Location::pathname)
        .rsplit('/')
        .next()
        .filter(|_| location(Location::protocol) == "file:")
        .map(str::to_owned)
}

/// Gives the URL's fragment, without its `#`.
pub fn fragment() -> String {
    location(Location::hash).trim_start_matches('#').into()
}

/// Gives the page's URL with another fragment.
pub fn url_with(fragment: &str) -> String {
    format!("{}#{fragment}", location(Location::href).split('#').next().unwrap_or_default())
}

/// Changes the fragment, and adds an entry to the browser's history.
pub fn go_to(fragment: &str) {
    window().and_then(|window| window.location().set_hash(fragment).ok());
}

/// Changes the fragment, and leaves no entry to go back to.
pub fn replace_with(fragment: &str) {
    window().and_then(|window| window.history().ok()?.replace_state_with_url(&JsValue::NULL, "", Some(fragment)).ok());
}

/// Guesses the user's operating system from the browser's user agent.
pub fn operating_system() -> OperatingSystem {
    OperatingSystem::from_user_agent(
        &window().and_then(|window| window.navigator().user_agent().ok()).unwrap_or_default(),
    )
}

/// Gives a random number. Only seeds and ids come from here, and all other chance is derived from a seed.
pub fn random() -> u32 {
    getrandom::u32().unwrap_or_else(|_| Date::now() as u64 as u32)
}
