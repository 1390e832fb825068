//! Reads the text of a file or a paste, and adds the conversation in it to the history.

use leptos::prelude::*;
use rebound_base::versioned::ReadError;
use rebound_core::trace::{Conversation, StepIndex, file};
use rebound_demo::sample::catalogue;
use rebound_eval::corrections;
use rebound_eval::import::{self, Transcript};

use crate::features::history::ChatHistory;
use crate::features::runs::Pane;
use crate::features::shell::{Dialog, Navigation, Page};

/// Imports conversations, and keeps those that wait for the user's choice.
pub struct Importer {
    /// The conversations of the files that had several, for the user to choose from.
    pub choices: RwSignal<Vec<Transcript>>,
    history: &'static ChatHistory,
    navigation: &'static Navigation,
}

impl Importer {
    /// Makes an importer with nothing to choose from.
    pub fn new(history: &'static ChatHistory, navigation: &'static Navigation) -> Self {
        Self { choices: RwSignal::default(), history, navigation }
    }

    /// Imports the conversation in `text`. If there are several, it opens a dialog to choose one.
    pub fn open(&self, text: &str) -> Result<(), ReadError> {
        let (title, conversation) = match file::read(text, &catalogue()) {
            Err(ReadError::Foreign { found, .. }) if !found.contains("rebound.") => return self.open_transcripts(text),
            // A transcript with one message to a line is not a single JSON document.
            Err(ReadError::NotJson(_)) => return self.open_transcripts(text),
            read => read?,
        };
        self.import(title, conversation);
        Ok(())
    }

    fn is_choosing(&self) -> bool {
        self.navigation.dialog.get_untracked() == Some(Dialog::Transcripts)
    }

    /// Imports a conversation and turns to the chat. A choice that another file has opened stays open.
    fn import(&self, title: String, conversation: Conversation) {
        self.history.import(title, conversation);
        if self.is_choosing() {
            self.navigation.go_behind_dialog(Page::Chat);
        } else {
            self.navigation.dialog.set(None);
            self.navigation.go(Page::Chat);
        }
    }

    fn open_transcripts(&self, text: &str) -> Result<(), ReadError> {
        let transcripts = import::read(text)?;
        if let [only] = transcripts.as_slice() {
            self.import(only.title(), only.conversation()?);
            return Ok(());
        }
        if self.is_choosing() {
            self.choices.update(|choices| choices.extend(transcripts));
        } else {
            self.choices.set(transcripts);
        }
        self.navigation.dialog.set(Some(Dialog::Transcripts));
        Ok(())
    }

    /// Opens a copy of the pane's conversation in which a call has the other outcome, since a stored one never changes.
    pub fn correct_outcome(&self, pane: Pane, run: usize, step: StepIndex) {
        if let Some(copy) = pane.read(|conversation| corrections::with_other_outcome(conversation, run, step)) {
            self.import(format!("{} (corrected)", copy.default_title()), copy);
        }
    }

    /// Imports the transcript that the user chose, and closes the dialog.
    pub fn choose(&self, transcript: &Transcript) -> Result<(), ReadError> {
        let conversation = transcript.conversation()?;
        self.navigation.dialog.set(None);
        self.import(transcript.title(), conversation);
        Ok(())
    }
}
