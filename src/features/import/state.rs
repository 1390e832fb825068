//! Reads the text of a file or a paste, and adds the conversation in it to the history.

use std::ops::Range;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use leptos::prelude::*;
use rebound_base::text::percent;
use rebound_base::time::Clock;
use rebound_base::versioned::ReadError;
use rebound_core::trace::{Conversation, StepIndex, file};
use rebound_demo::sample::catalogue;
use rebound_eval::corrections;
use rebound_eval::import::{self, Transcript};

use crate::features::history::ChatHistory;
use crate::features::notices::{Notices, Topic};
use crate::features::runs::Pane;
use crate::features::shell::{Dialog, Navigation, Page};
use crate::platform::clock::BrowserClock;
use crate::platform::files;
use crate::platform::pacer::Pacer;

/// How a conversation that Rebound has exported names its format.
const OWN_FORMAT: &str = "\"rebound.conversation\"";
const MAX_TRIED_BYTES: usize = 1 << 20;
/// About this much of the time of an import goes into reading its text.
const READING_SHARE: f64 = 0.5;

/// Imports conversations, and keeps those that wait for the user's choice.
pub struct Importer {
    /// The conversations of the files that had several, for the user to choose from.
    pub choices: RwSignal<Vec<Transcript>>,
    history: &'static ChatHistory,
    navigation: &'static Navigation,
    notices: &'static Notices,
}

impl Importer {
    /// Makes an importer with nothing to choose from.
    pub fn new(history: &'static ChatHistory, navigation: &'static Navigation, notices: &'static Notices) -> Self {
        Self { choices: RwSignal::default(), history, navigation, notices }
    }

    /// Imports the conversation in a file. One that is too large is refused before it is read.
    pub async fn open_file(&self, file: &gloo_file::File) -> Result<(), ReadError> {
        const END_BYTES: u64 = 4096;
        // Only Rebound's own files may be larger than a transcript, and those name their format near one end.
        if file.size() > (import::LIMIT_MB as u64) << 20 {
            let mut ends = files::read(&file.slice(0, END_BYTES), &file::FORMAT).await?;
            ends += &files::read(&file.slice(file.size() - END_BYTES, file.size()), &file::FORMAT).await?;
            if !ends.contains(OWN_FORMAT) {
                return Err(ReadError::TooLarge(import::LIMIT_MB));
            }
        }
        self.open(&files::read(file, &file::FORMAT).await?).await
    }

    /// Imports the conversation in `text`. If there are several, it opens a dialog to choose one.
    pub async fn open(&self, text: &str) -> Result<(), ReadError> {
        // Finding out which format a text names means parsing all of it, which only a short one is worth.
        if text.len() > MAX_TRIED_BYTES && !text.contains(OWN_FORMAT) {
            return self.open_transcripts(text).await;
        }
        let (title, conversation) = match file::read(text, &catalogue()) {
            Err(ReadError::Foreign { found, .. }) if !found.contains("rebound.") => {
                return self.open_transcripts(text).await;
            }
            // A transcript with one message to a line is not a single JSON document.
            Err(ReadError::NotJson(_)) => return self.open_transcripts(text).await,
            read => read?,
        };
        self.import(title, conversation);
        Ok(())
    }

    /// Gives a pause for work that makes up this share of an import. It shows how far the import has come.
    fn pause(&self, share: Range<f64>) -> impl Fn(f64) -> LocalBoxFuture<'static, ()> + use<> {
        let (pacer, notices) = (Pacer::start(), self.notices);
        move |done| {
            let words =
                || format!("Opening the transcript: {}", percent(share.start + done * (share.end - share.start)));
            pacer.pause(|| notices.tell(Topic::Progress, words()))
        }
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

    async fn open_transcripts(&self, text: &str) -> Result<(), ReadError> {
        let read = import::read_gradually(text, &self.pause(0.0..READING_SHARE)).await;
        self.notices.clear(Topic::Progress);
        let transcripts = match <[Transcript; 1]>::try_from(read?) {
            Ok([only]) => return self.import_parts(only).await,
            Err(several) => several,
        };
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
    pub async fn choose(&self, transcript: Transcript) -> Result<(), ReadError> {
        self.import_parts(transcript).await?;
        self.navigation.dialog.set(None);
        Ok(())
    }

    /// Imports each part of a transcript as a conversation, and shows the last.
    async fn import_parts(&self, transcript: Transcript) -> Result<(), ReadError> {
        let (parts, mut conversations) = (transcript.into_parts(), Vec::new());
        let (total, each) = (parts.len(), (1.0 - READING_SHARE) / parts.len() as f64);
        for (position, (title, part)) in parts.into_iter().enumerate() {
            let start = READING_SHARE + each * position as f64;
            let conversation = part.conversation_gradually(&self.pause(start..start + each)).await;
            conversations.push((title, conversation.inspect_err(|_| self.notices.clear(Topic::Progress))?));
        }
        for (title, conversation) in conversations {
            self.import(title, conversation);
            BrowserClock.sleep(Duration::ZERO).await;
        }
        let in_parts = format!(
            "The transcript is long, so it has opened in {total} parts. This is the last, and History has the others."
        );
        self.notices.set(Topic::Progress, (total > 1).then_some(in_parts));
        Ok(())
    }
}
