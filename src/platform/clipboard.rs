//! Copies text to the clipboard, also on a room's plain HTTP address.

use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ClipboardEvent, Document};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = document, js_name = execCommand)]
    fn exec_command(command: &str) -> bool;
}

/// Copies a text, and says whether the browser allowed it.
pub async fn copy(text: &str) -> bool {
    match web_sys::window() {
        Some(window) if window.is_secure_context() => {
            JsFuture::from(window.navigator().clipboard().write_text(text)).await.is_ok()
        }
        window => window.and_then(|window| copy_by_command(&window.document()?, text.into())).unwrap_or(false),
    }
}

/// An insecure origin has no `navigator.clipboard`, but may still fill in what the browser's own Copy takes.
fn copy_by_command(document: &Document, text: String) -> Option<bool> {
    let fill_in = Closure::<dyn Fn(ClipboardEvent)>::new(move |event: ClipboardEvent| {
        event.clipboard_data().and_then(|data| data.set_data("text/plain", &text).ok());
        event.prevent_default();
    });
    document.add_event_listener_with_callback("copy", fill_in.as_ref().unchecked_ref()).ok()?;
    let was_copied = exec_command("copy");
    document.remove_event_listener_with_callback("copy", fill_in.as_ref().unchecked_ref()).ok();
    Some(was_copied)
}
