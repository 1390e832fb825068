//! The reply that is streaming in. It is drawn a few times a second, not once per token.

use std::time::Duration;

use leptos::prelude::*;
use rebound_core::trace::Reply;

const REDRAW: Duration = Duration::from_millis(100);
/// A block is closed at a line end after the first length, or anywhere after the second.
const BLOCK_BYTES: (usize, usize) = (400, 3000);

#[derive(Clone, Copy, Default)]
pub struct Incoming {
    pub thinking: StreamedText,
    pub content: StreamedText,
    undrawn: StoredValue<Option<Reply>>,
}

/// Text in closed blocks and an open tail, so that the browser only lays out the tail again.
#[derive(Clone, Copy, Default)]
pub struct StreamedText {
    pub blocks: RwSignal<Vec<String>>,
    pub tail: RwSignal<String>,
}

impl Incoming {
    pub fn add(self, piece: &Reply) {
        if self.undrawn.with_value(Option::is_none) {
            set_timeout(move || self.draw(), REDRAW);
        }
        self.undrawn.update_value(|undrawn| undrawn.get_or_insert_default().append(piece.clone()));
    }

    fn draw(self) {
        if let Some(piece) = self.undrawn.write_value().take() {
            self.thinking.add(&piece.thinking);
            self.content.add(&piece.content);
        }
    }

    pub fn clear(self) {
        self.undrawn.set_value(None);
        self.thinking.clear();
        self.content.clear();
    }
}

impl StreamedText {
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
