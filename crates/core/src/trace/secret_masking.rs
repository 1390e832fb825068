//! Masks the secrets in a conversation, for saving or exporting.

use std::sync::Arc;

use rebound_base::secrets::{MaskError, Masker};
use rebound_base::text::clip;

use super::{Conversation, Event};
use crate::config::Scenario;

impl Conversation {
    /// Gives a copy with its secrets masked. Exports are written from this, since they clip and escape the text that
    /// they show.
    pub fn masked(&self, masker: &mut Masker) -> Result<Self, MaskError> {
        let mut entries = masker.value(&self.entries().to_vec())?;
        // A mark can be longer than a short password, and a question over the limit would keep the file from opening.
        for entry in &mut entries {
            if let Event::RunStarted(start) = &mut entry.event
                && start.scenario.question.chars().count() > Scenario::MAX_TEXT_LENGTH
            {
                Arc::make_mut(start).scenario.question = clip(&start.scenario.question, Scenario::MAX_TEXT_LENGTH - 1);
            }
        }
        Self::from_entries(entries).map_err(|_| MaskError)
    }
}
