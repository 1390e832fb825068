//! Facts about the page, and its small services.

use js_sys::Date;
use rebound_llm::server::diagnostics::OperatingSystem;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Location, window};

use super::describe;

#[derive(Clone, Copy)]
pub enum WebStorage {
    /// `localStorage`.
    Local,
    /// `sessionStorage`.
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

    pub fn get(self, key: &str) -> Option<String> {
        self.area().ok()?.get_item(key).ok()?
    }

    pub fn set(self, key: &str, value: &str) -> Result<(), String> {
        self.area()?.set_item(key, value).map_err(describe)
    }
}

fn location(part: fn(&Location) -> Result<String, JsValue>) -> String {
    window().and_then(|window| part(&window.location()).ok()).unwrap_or_default()
}

pub fn origin() -> String {
    location(Location::origin)
}

/// The file's name, if the page was opened from disk.
pub fn file_on_disk() -> Option<String> {
    location(Location::pathname)
        .rsplit('/')
        .next()
        .filter(|_| location(Location::protocol) == "file:")
        .map(str::to_owned)
}

/// Without its `#`.
pub fn fragment() -> String {
    location(Location::hash).trim_start_matches('#').into()
}

pub fn url_with(fragment: &str) -> String {
    format!("{}#{fragment}", location(Location::href).split('#').next().unwrap_or_default())
}

pub fn go_to(fragment: &str) {
    window().and_then(|window| window.location().set_hash(fragment).ok());
}

/// Leaves no entry to go back to.
pub fn replace_with(fragment: &str) {
    window().and_then(|window| window.history().ok()?.replace_state_with_url(&JsValue::NULL, "", Some(fragment)).ok());
}

pub fn operating_system() -> OperatingSystem {
    OperatingSystem::from_user_agent(
        &window().and_then(|window| window.navigator().user_agent().ok()).unwrap_or_default(),
    )
}

/// False if the browser refuses. An insecure origin has no clipboard at all.
pub async fn copy(text: &str) -> bool {
    let Some(window) = window().filter(web_sys::Window::is_secure_context) else { return false };
    JsFuture::from(window.navigator().clipboard().write_text(text)).await.is_ok()
}

/// Only seeds and ids come from here. All other chance is keyed dice.
pub fn random() -> u32 {
    getrandom::u32().unwrap_or_else(|_| Date::now() as u64 as u32)
}
