//! The keys of a request, which must stay out of whatever is recorded.

use serde_json::Value;

use crate::trace::Reply;

const MARK: &str = "[key]";
/// A key that is shorter could be part of any text.
const SHORTEST: usize = 8;
const LONGEST_WORD: usize = 12;

pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(mut keys: Vec<String>) -> Self {
        keys.retain(|key| key.len() >= SHORTEST);
        Self(keys)
    }

    pub fn out_of_refusal(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, key| text.replace(key, MARK))
    }

    /// A local server is often given a word such as "anything" for a key. In a message, that is just the word.
    pub fn out_of_message(&self, text: &str) -> String {
        let is_word = |key: &String| key.len() <= LONGEST_WORD && key.bytes().all(|byte| byte.is_ascii_lowercase());
        self.0.iter().filter(|key| !is_word(key)).fold(text.into(), |text, key| text.replace(key, MARK))
    }

    pub fn take_out_of(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.out_of_message(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.take_out_of(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.take_out_of(field)),
            _ => {}
        }
    }

    /// A stream spells a key in several pieces, so it only shows once they are joined.
    pub fn out_of_reply(&self, mut reply: Reply) -> Reply {
        (reply.content, reply.thinking) = (self.out_of_message(&reply.content), self.out_of_message(&reply.thinking));
        let arguments = reply.calls.iter_mut().flat_map(|call| call.function.arguments.values_mut());
        arguments.for_each(|value| self.take_out_of(value));
        reply
    }
}
