//! Recognises a reply that says what the model is about to do, in place of doing it.

use rebound_base::text::{Words, normalize};

use super::change_verbs::Verb;

const STALLING: &[&str] = &[
    "let me", "i will", "i ll", "i am going to", "i m going to", "i need to", "i would need", "one moment",
    "please wait", "hold on", "we need to",
];
/// These only sound like stalling.
const COURTESIES: &[&str] = &["let me know", "i will be", "i'll be", "i will do my best", "i'll do my best"];
const WORKING: &[&str] =
    &["call", "check", "fetch", "find", "get", "look", "moment", "proceed", "retrieve", "search", "try", "use", "wait"];
/// With one of these, the model is waiting for the user or declining, which is a proper end to its turn.
const NOT_A_PROMISE: &[&str] = &[
    "if", "once", "when", "after", "before", "first", "confirm", "provide", "need", "not", "later", "next time",
    "from now on",
];
/// A longer reply has more to say than its promise.
const MAX_WORDS: usize = 30;

/// Whether the draft has a phrase with which a model puts off its work.
pub fn stalls(draft: &str) -> bool {
    without_courtesies(draft).has_any(STALLING)
}

/// Whether the answer is nothing but a promise to look something up or to change it.
pub fn is_only_a_promise(answer: &str) -> bool {
    let last =
        answer.trim_end().trim_end_matches(['.', '!', '…', ':']).rsplit(['.', '!', '\n']).next().unwrap_or_default();
    let (words, last_words) = (without_courtesies(answer), without_courtesies(last));
    let is_work = |word: &str| WORKING.contains(&word) || Verb::of_base(word).is_some();
    let has_news = answer.replace(last, "").contains(char::is_numeric);
    last_words.has_any(STALLING)
        && last_words.iter().any(is_work)
        && !(answer.contains('?') || words.has_any(NOT_A_PROMISE) || has_news)
        && words.iter().count() <= MAX_WORDS
}

fn without_courtesies(text: &str) -> Words {
    Words::of(&COURTESIES.iter().fold(normalize(text), |text, courtesy| text.replace(courtesy, "")))
}
