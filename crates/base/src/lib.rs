//! What every other module stands on: time, text, saved documents and the byte-level [`Transport`].

pub mod json;
pub mod json_error;
pub mod secrets;
pub mod text;
pub mod time;
pub mod values;
pub mod versioned;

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
