//! Reads the files that the user opens, and saves downloads.

use gloo_file::{Blob, File, ObjectUrl};
use gloo_timers::callback::Timeout;
use rebound_base::versioned::{FileFormat, ReadError, damaged};
use wasm_bindgen::JsCast;
use web_sys::HtmlAnchorElement;

/// Reads a file as text. Its size is checked against the format's limit before a byte is read.
pub async fn read(file: &File, format: &FileFormat) -> Result<String, ReadError> {
    format.check_size(file.size())?;
    gloo_file::futures::read_as_text(file).await.map_err(damaged)
}

/// Has the browser download `text` as a file of this name.
pub fn save(name: &str, media_type: &str, text: &str) {
    let url = ObjectUrl::from(Blob::new_with_options(text, Some(media_type)));
    let link = web_sys::window()
        .and_then(|window| window.document()?.create_element("a").ok()?.dyn_into::<HtmlAnchorElement>().ok());
    if let Some(link) = link {
        link.set_href(&url);
        link.set_download(name);
        link.click();
    }
    // The download reads the URL later, and gives no sign when it has.
    Timeout::new(60_000, move || drop(url)).forget();
}
