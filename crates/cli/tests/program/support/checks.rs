//! These helpers assert on text, and wait for things to happen.

use std::time::Duration;

use regex_lite::Regex;

/// How long a wait may last. It only keeps a broken test from hanging, so it is far more than any test needs.
pub const MAX_WAIT: Duration = Duration::from_secs(120);

/// Asserts that `text` contains each of `parts`.
#[track_caller]
pub fn assert_contains_all(text: &str, parts: &[&str]) {
    for part in parts {
        assert_contains(text, part);
    }
}

/// Asserts that `part` is in `text`.
#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Asserts that `part` is not in `text`.
#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

/// Asserts that a regular expression matches somewhere in `text`. With `(?s)`, a dot matches a line break too.
#[track_caller]
pub fn assert_matches(text: &str, pattern: &str) {
    assert!(Regex::new(pattern).unwrap().is_match(text), "/{pattern}/ does not match:\n{text}");
}

/// Waits until `holds` returns true. `what` names the condition if it never does.
pub async fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let polling = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(MAX_WAIT, polling).await.unwrap_or_else(|_| panic!("gave up waiting until {what}"));
}
