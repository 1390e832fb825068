//! What every other module stands on: time, text, saved documents and the byte-level [`Transport`].

pub mod complaint;
pub mod document;
mod events;
pub mod figures;
mod headers;
mod impatient;
pub mod json;
mod keyed;
mod lines;
pub mod numbers;
pub mod secrets;
pub mod text;
pub mod time;
mod transport;
pub mod values;

pub use events::events;
pub use headers::Headers;
pub use impatient::Impatient;
pub use keyed::{KEY_MARK, Key, Keyed};
pub use lines::lines;
pub use transport::{Body, Request, Response, Transport, TransportError};

/// In order of first appearance. For short lists.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}
