//! Prepares conversations and results to leave Rebound: it masks their secrets, and counts those.

pub mod markdown;
pub mod otlp;

use std::sync::Arc;

use rebound_base::secrets::{MaskError, Masker};
use rebound_core::trace::{Conversation, file};

use crate::trials::batch::{Batch, Trial};
use crate::trials::results::Results;

/// The forms in which a conversation can be exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    /// The export is Rebound's own file, which opens again.
    Json,
    /// The export is a document to read.
    Markdown,
    /// The export is a set of OpenTelemetry spans.
    Otlp,
}

/// Masks a conversation and writes it in the given form. Afterwards, `masker` knows how many secrets are masked in it.
pub fn conversation(
    form: ExportFormat,
    title: &str,
    original: &Conversation,
    masker: &mut Masker,
) -> Result<String, MaskError> {
    let masked = original.masked(masker)?;
    // A default title is the start of the first question, and may end in the middle of a secret.
    let title = if title == original.default_title() { masked.default_title() } else { masker.text(title) };
    Ok(match form {
        ExportFormat::Json => file::write_indented(&title, &masked, masker.count()),
        ExportFormat::Otlp => otlp::write(&masked, masker.count()),
        ExportFormat::Markdown => {
            let notice = masker.notice("this document").map(|notice| format!("\n**{notice}**\n"));
            markdown::write(&title, &masked) + &notice.unwrap_or_default()
        }
    })
}

/// A masked copy of a batch's results, which is kept up trial by trial.
pub struct MaskedResults {
    /// The batch and its trials so far, with their secrets masked.
    pub results: Results,
    /// The masker that all the trials share, so that a secret has the same mark in each.
    pub masker: Masker,
}

impl MaskedResults {
    /// Masks the batch, and starts with no trials.
    pub fn new(batch: &Batch, mut masker: Masker) -> Result<Self, MaskError> {
        let mut results = Results::new(masker.value(batch)?);
        results.masked_secrets = masker.count();
        Ok(Self { results, masker })
    }

    /// Masks results that are already there.
    pub fn of(results: &Results, masker: Masker) -> Result<Self, MaskError> {
        let mut masked = Self::new(&results.batch, masker)?;
        results.trials.iter().try_for_each(|trial| masked.add(trial))?;
        Ok(masked)
    }

    /// Adds a trial. It keeps the grade that it got before it was masked.
    pub fn add(&mut self, trial: &Trial) -> Result<(), MaskError> {
        let conversation = trial.conversation.masked(&mut self.masker)?;
        self.results.masked_secrets = self.masker.count();
        if conversation == *trial.conversation {
            self.results.add(trial.clone());
        } else {
            let run = conversation.runs().last().ok_or(MaskError)?.clone();
            self.results.add(Trial { run, conversation: Arc::new(conversation), ..trial.clone() });
        }
        Ok(())
    }
}
