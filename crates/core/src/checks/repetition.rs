//! Notices a reply that has begun to say the same thing over and over.

use rebound_base::text::Words;

const MAX_PASSAGE_LENGTH: usize = 400;
/// Both must hold, so that a refrain or a column of equal cells is left alone.
const MIN_TIMES: usize = 8;
const MIN_BYTES: usize = 600;
const BYTES_BETWEEN_LOOKS: usize = 100;

/// Watches one growing text.
pub struct Repetition {
    /// The words of the question. A passage that the user wrote may well be wanted many times.
    question: Words,
    looked: usize,
}

impl Repetition {
    /// Starts watching the reply to this question.
    pub fn in_reply_to(question: &str) -> Self {
        Self { question: Words::of(question), looked: 0 }
    }

    /// Whether the reply has begun to repeat itself. `text` is all of it so far.
    pub fn is_found_in(&mut self, text: &str) -> bool {
        while let Some(start) = text.as_bytes().get(..self.looked + BYTES_BETWEEN_LOOKS) {
            self.looked = start.len();
            if let Some(passage) = repeated_ending(start)
                && !self.is_wanted(&String::from_utf8_lossy(passage))
            {
                return true;
            }
        }
        false
    }

    /// Whether a passage may fairly repeat. It may begin and end in mid-word, and one with no letters is a rule or
    /// padding.
    fn is_wanted(&self, passage: &str) -> bool {
        let thrice = Words::of(&passage.repeat(3));
        let words: Vec<&str> = thrice.iter().collect();
        let whole = words.get(1..words.len().saturating_sub(1)).unwrap_or_default();
        !passage.contains(char::is_alphabetic)
            || (!whole.is_empty() && whole.iter().all(|word| self.question.has(word)))
    }
}

fn repeated_ending(text: &[u8]) -> Option<&[u8]> {
    (1..=MAX_PASSAGE_LENGTH).find_map(|length| {
        let tail = text.get(text.len().checked_sub(MIN_BYTES.max(length * MIN_TIMES))?..)?;
        let (passage, later) = tail.split_at_checked(length)?;
        tail.starts_with(later).then_some(passage)
    })
}
