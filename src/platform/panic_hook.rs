//! Shows the crash notice after a panic. The wasm instance cannot go on, so this uses neither Leptos nor any state.

use super::window::WebStorage;

const MARKER: &str = "rebound.crashed";

/// Makes a panic reveal the notice that `index.html` holds ready, and leave a marker for the next page.
pub fn install_hook() {
    std::panic::set_hook(Box::new(|panic| {
        log::error!("{panic}");
        WebStorage::Session.set(MARKER, "yes").ok();
        let element = |id| web_sys::window()?.document()?.get_element_by_id(id);
        if let (Some(notice), Some(detail)) = (element("crash"), element("crash-detail")) {
            detail.set_text_content(Some(&panic.to_string()));
            notice.remove_attribute("hidden").ok();
        }
    }));
}

/// Says whether this tab's last page ended in a panic. It is true only once.
pub fn take_marker() -> bool {
    let crashed = WebStorage::Session.get(MARKER).is_some_and(|marker| !marker.is_empty());
    crashed && WebStorage::Session.set(MARKER, "").is_ok()
}
