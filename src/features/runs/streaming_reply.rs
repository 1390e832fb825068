//! Gathers the reply that is streaming in, so that it is drawn a few times a second and not once per token.

use std::time::Duration;

use leptos::prelude::*;
use rebound_llm::Reply;

const CHECK_EVERY: Duration = Duration::from_millis(100);
/// The number of pieces that is worth a repaint. A slow model is likely to share the page's processor, and pays for
/// each repaint. So its words come a few at a time.
const ENOUGH_PIECES: usize = 6;
const MAX_WAIT: Duration = Duration::from_millis(700);
/// A block is closed at a line end after the first length, or anywhere after the second.
const BLOCK_BYTES: (usize, usize) = (400, 3000);

/// The part of the model's reply that has arrived so far.
#[derive(Clone, Copy, Default)]
pub struct StreamingReply {
    /// The model's thinking so far.
    pub thinking: StreamedText,
    /// The reply's text so far.
    pub content: StreamedText,
    undrawn: StoredValue<Vec<Reply>>,
}

/// A growing text, kept in closed blocks and an open tail, so that the browser only lays out the tail again.
#[derive(Clone, Copy, Default)]
pub struct StreamedText {
    /// The parts that no longer change.
    pub blocks: RwSignal<Vec<String>>,
    /// The part that is still growing.
    pub tail: RwSignal<String>,
}

impl StreamingReply {
    /// Takes a piece of the reply, which is drawn with the next few.
    pub fn add(self, piece: &Reply) {
        if self.undrawn.with_value(Vec::is_empty) {
            self.draw_when_due(CHECK_EVERY);
        }
        self.undrawn.write_value().push(piece.clone());
    }

    fn draw_when_due(self, waited: Duration) {
        let look = move || {
            let is_first = untrack(|| self.thinking.is_empty() && self.content.is_empty());
            match self.undrawn.with_value(Vec::len) {
                0 => {}
                pieces if is_first || pieces >= ENOUGH_PIECES || waited >= MAX_WAIT => self.draw(),
                _ => self.draw_when_due(waited + CHECK_EVERY),
            }
        };
        set_timeout(look, CHECK_EVERY);
    }

    fn draw(self) {
        let mut gathered = Reply::default();
        self.undrawn.write_value().drain(..).for_each(|piece| gathered.append(piece));
        self.thinking.add(&gathered.thinking);
        self.content.add(&gathered.content);
    }

    /// Says whether the text so far has several paragraphs' worth.
    pub fn is_long(self) -> bool {
        self.content.blocks.with_untracked(|blocks| blocks.len() > 2)
    }

    /// Forgets the reply, as when it has been recorded or another conversation is shown.
    pub fn clear(self) {
        self.undrawn.set_value(Vec::new());
        self.thinking.clear();
        self.content.clear();
    }
}

impl StreamedText {
    /// Says whether no text has been drawn yet.
    pub fn is_empty(self) -> bool {
        self.tail.with(String::is_empty) && self.blocks.with(Vec::is_empty)
    }

    fn add(self, text: &str) {
        if text.is_empty() {
            return;
        }
        let mut tail = self.tail.write();
        tail.push_str(text);
        let line_end = tail.rfind('\n').map(|at| at + 1).filter(|at| *at > BLOCK_BYTES.0);
        if let Some(end) =
            line_end.or_else(|| (tail.len() > BLOCK_BYTES.1).then(|| tail.rfind(' ').map_or(tail.len(), |at| at + 1)))
        {
            self.blocks.update(|blocks| blocks.push(tail.drain(..end).collect()));
        }
    }

    fn clear(self) {
        if !untrack(|| self.is_empty()) {
            self.blocks.set(Vec::new());
            self.tail.set(String::new());
        }
    }
}
