//! Opening a conversation from a file or a paste: Rebound's own, or another agent's transcript.

use leptos::prelude::*;
use rebound_core::base::document::ReadError;
use rebound_core::lab::incident::{self, Transcript};
use rebound_core::trace::file;
use rebound_worlds::sample::catalogue;

use super::{Dialog, Library, Navigation, Page};

pub struct Importer {
    /// Those of the last file that had several.
    pub choices: RwSignal<Vec<Transcript>>,
    library: &'static Library,
    navigation: &'static Navigation,
}

impl Importer {
    pub fn new(library: &'static Library, navigation: &'static Navigation) -> Self {
        Self { choices: RwSignal::default(), library, navigation }
    }

    pub fn open(&self, text: &str) -> Result<(), ReadError> {
        let (title, conversation) = match file::read(text, &catalogue()) {
            Err(ReadError::Foreign { found, .. }) if !found.contains("rebound.") => return self.open_transcripts(text),
            // One message to a line is no single document.
            Err(ReadError::NotJson(_)) => return self.open_transcripts(text),
            read => read?,
        };
        self.library.import(title, conversation);
        self.navigation.go(Page::Chat);
        Ok(())
    }

    fn open_transcripts(&self, text: &str) -> Result<(), ReadError> {
        let transcripts = incident::read(text)?;
        if let [only] = transcripts.as_slice() {
            return self.choose(only);
        }
        self.choices.set(transcripts);
        self.navigation.dialog.set(Some(Dialog::Transcripts));
        Ok(())
    }

    pub fn choose(&self, transcript: &Transcript) -> Result<(), ReadError> {
        self.library.import(transcript.title(), transcript.conversation()?);
        self.navigation.dialog.set(None);
        self.navigation.go(Page::Chat);
        Ok(())
    }
}
