//! Draws the buttons by which something leaves the page. Each masks the secrets in it, and says how many there were.

use std::error::Error;

use leptos::prelude::*;
use rebound_base::secrets::Masker;
use rebound_base::text::Words;
use rebound_eval::suite::{self, Suite};
use rebound_llm::transport::{ApiKey, Request};

use super::model_server::Connection;
use crate::components::{Binding, Button, all, copy_button, error_message, hint, nothing, when_some};
use crate::platform::files;

const MAX_NAME_WORDS: usize = 7;
const MAX_WORD_LENGTH: usize = 20;

/// A file that is ready to be downloaded.
pub struct Download {
    /// The name under which the browser saves the file.
    pub name: String,
    /// The file's MIME type.
    pub media_type: &'static str,
    /// The file's content, with its secrets masked.
    pub text: String,
}

/// Makes the file with the masker that it is given, or says why there is none.
type Writer = Box<dyn Fn(&mut Masker) -> Result<Download, Box<dyn Error>>>;

/// Makes a masker that also knows the key of the model server.
pub fn masker(connection: &Connection) -> Masker {
    Masker::with_key(untrack(|| connection.transport()).key.as_ref().and_then(ApiKey::distinctive))
}

/// Makes `button` download what `write` gives. How that went is said below the button's row.
pub fn button(button: Button, connection: &'static Connection, write: Writer) -> AnyView {
    let (notice, refusal) = (Binding::new(None), Binding::new(None));
    let outcome = outcome(&notice, error_message(&refusal));
    let download = move || {
        let mut masker = masker(connection);
        let saved = write(&mut masker).map(|file| files::save(&file.name, file.media_type, &file.text));
        notice.set(masker.notice("the exported file").filter(|_| saved.is_ok()));
        refusal.set(saved.err().map(|cause| format!("This cannot be exported: {cause}.")));
    };
    all([button.on_click(download), outcome])
}

/// Names a file after the first words of `title`, with no secret in them, as in "rebound-refund-20-eur.json".
pub fn file_name(title: &str, ending: &str, masker: &Masker) -> String {
    let words = Words::of(&masker.clone().text(title));
    let words = words.iter().take(MAX_NAME_WORDS).map(|word| word.chars().take(MAX_WORD_LENGTH).collect());
    format!("{}.{ending}", ["rebound".to_owned()].into_iter().chain(words).collect::<Vec<String>>().join("-"))
}

/// Writes a world or a suite as a download.
pub fn suite(suite: &Suite, masker: &mut Masker) -> Download {
    Download {
        name: file_name(&suite.world.name, "json", masker),
        media_type: "application/json",
        text: masker.json(&suite::write(suite)),
    }
}

/// Draws a button that copies a request as a curl command.
pub fn curl_button(request: Request, connection: &'static Connection) -> AnyView {
    let notice = Binding::new(None);
    let outcome = outcome(&notice, nothing());
    let command = move || {
        let mut masker = masker(connection);
        let body = request.body.as_deref().map(|body| masker.json(body));
        notice.set(masker.notice("the copied command"));
        Some(Request { body, ..request.clone() }.curl(&connection.address()))
    };
    all([copy_button("Copy as curl", Box::new(command)), outcome])
}

fn outcome(notice: &Binding<Option<String>>, refusal: AnyView) -> AnyView {
    let notice = notice.clone();
    let shown = when_some(move || notice.get(), |notice| hint(&notice));
    view! { <div class="export-outcome" aria-live="polite">{shown} {refusal}</div> }.into_any()
}
