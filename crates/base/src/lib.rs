//! The helpers that every other crate stands on: clocks, text, JSON, the values in a text, versioned files and secret
//! masking.
//!
//! This crate knows nothing of models, tools or runs. It is internal, so its items may change in any release.

pub mod gradual_json;
pub mod json;
pub mod json_error;
pub mod secrets;
pub mod text;
pub mod time;
pub mod values;
pub mod versioned;

/// Drops the repeats from `items`, and keeps the order in which they first appear. It takes quadratic time, so it is
/// meant for short lists.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}
