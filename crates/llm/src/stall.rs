//! Notices a stream that goes on without getting anywhere.

use rebound_base::text::thousands;

use crate::{ModelError, ModelErrorKind, ModelSetup, StreamEvent};

/// The most frames that may hold nothing. A proxy may send a few to keep the connection open.
const MAX_IDLE_FRAMES: u64 = 2000;
/// Older Ollamas end the stream after so many equal tokens, with no error and no last line.
const REPEATS_THAT_END_A_STREAM: usize = 30;

/// Counts the frames of one reply that are empty or the same as the one before.
#[derive(Default)]
pub struct StallDetector {
    blank_frames: u64,
    empty_pieces: u64,
    last_text: String,
    repeats: usize,
}

impl StallDetector {
    /// Counts one frame, and gives an error once too many have held nothing.
    pub fn note(&mut self, event: &StreamEvent, model: &ModelSetup) -> Result<(), ModelError> {
        let StreamEvent::Piece { piece, .. } = event else {
            self.blank_frames += 1;
            return idle(self.blank_frames, MAX_IDLE_FRAMES);
        };
        let text = format!("{}{}", piece.thinking.trim(), piece.content.trim());
        self.repeats = if text == self.last_text { self.repeats + 1 } else { 1 };
        self.last_text = text;
        self.empty_pieces += u64::from(piece.content.is_empty() && piece.thinking.is_empty());
        // A server may send an empty piece for each token that it holds back.
        idle(self.empty_pieces, MAX_IDLE_FRAMES + u64::from(model.reply_limit().unwrap_or(u32::MAX)))
    }

    /// Gives the real cause of a stream that was cut short after one token came over and over. Any other error stays as
    /// it is.
    pub fn explain(&self, error: ModelError) -> ModelError {
        let has_repeated = self.repeats >= REPEATS_THAT_END_A_STREAM && !self.last_text.is_empty();
        if error.kind == ModelErrorKind::CutShort && has_repeated {
            let detail = "the server ended it after one token came over and over";
            return ModelError::new(ModelErrorKind::Repeating, detail);
        }
        error
    }
}

fn idle(frames: u64, most: u64) -> Result<(), ModelError> {
    if frames > most {
        return Err(ModelError::new(ModelErrorKind::Garbled, format!("over {} lines held nothing", thousands(most))));
    }
    Ok(())
}
