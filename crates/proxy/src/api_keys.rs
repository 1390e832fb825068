//! Keeps a request's keys out of whatever is recorded.

use std::cell::OnceCell;

use rebound_base::json::rewrite_strings;
use rebound_base::secrets::is_distinctive;
use rebound_llm::transport::KEY_MARK;
use serde_json::Value;

/// A key that is shorter could be part of any text.
const MIN_KEY_LENGTH: usize = 8;

/// The keys that one request has come with.
pub(super) struct ApiKeys {
    keys: Vec<String>,
    /// The key that has been taken out of a message, once one has.
    taken_out: OnceCell<String>,
}

impl ApiKeys {
    /// Keeps those of the keys that are long enough to look for.
    pub fn new(mut keys: Vec<String>) -> Self {
        keys.retain(|key| key.len() >= MIN_KEY_LENGTH);
        Self { keys, taken_out: OnceCell::new() }
    }

    /// Lists the keys.
    pub fn list(&self) -> Vec<String> {
        self.keys.clone()
    }

    /// Hides the keys in the body of an error response, even one that is an ordinary word.
    pub fn out_of_refusal(&self, text: &str) -> String {
        // Some servers escape the slashes in their JSON.
        let spellings = self.keys.iter().flat_map(|key| [key.clone(), key.replace('/', r"\/")]);
        spellings.fold(text.into(), |text, key| text.replace(&key, KEY_MARK))
    }

    /// Hides the keys in a message. A local server is often given a word such as "anything" for a key. In a message, that is just the word.
    pub fn out_of_message(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for key in self.keys.iter().filter(|key| is_distinctive(key)) {
            if text.contains(key) {
                self.taken_out.get_or_init(|| key.clone());
                text = text.replace(key, KEY_MARK);
            }
        }
        text
    }

    /// Hides the keys in every string of this JSON.
    pub fn take_out_of(&self, value: &mut Value) {
        rewrite_strings(value, &|text| self.out_of_message(text));
    }

    /// Puts the key back into JSON that was made from the trace, so that neither the agent nor the model gets a mark.
    pub fn put_back(&self, json: String) -> String {
        let Some(key) = self.taken_out.get() else { return json };
        json.replace(KEY_MARK, &key.replace('\\', r"\\").replace('"', r#"\""#))
    }
}
