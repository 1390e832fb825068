//! This saves the proxy's traces: one file for each conversation, replaced whole whenever that has grown.

use std::path::Path;
use std::rc::{Rc, Weak};

use anyhow::Result;
use rebound_base::text::count;
use rebound_proxy::Session;

use crate::terminal;
use crate::trace_folder::{self, TraceFolder};

/// Saves conversations in one folder, and remembers those that it could not save.
pub struct TraceFiles {
    folder: TraceFolder,
    /// Lists the conversations whose last save failed. One that the proxy has let go of cannot be tried again.
    failed: Vec<Weak<Session>>,
    /// Counts the conversations that the proxy let go of while they were unsaved.
    lost: usize,
}

impl TraceFiles {
    /// Makes the folder if it is missing, so that a bad place is refused before any request.
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { folder: TraceFolder::open(folder)?, failed: Vec::new(), lost: 0 })
    }

    /// Saves a conversation that has new events. A full disk is told once, and does not stop the agent.
    pub async fn save(&mut self, session: &Rc<Session>) {
        let events = session.conversation().entries().len();
        if session.saved.get() == events {
            return;
        }
        let conversation = session.conversation().clone();
        let path = self.folder.file(session.number);
        // It is written on another thread, so that a long conversation holds up nobody's stream.
        let saved = tokio::task::spawn_blocking(move || trace_folder::write(&path, &conversation)).await;
        let was_failing = !self.failed.is_empty();
        self.failed.retain(|failed| failed.as_ptr() != Rc::as_ptr(session));
        match saved.unwrap_or_else(|error| Err(error.into())) {
            Ok(()) => session.saved.set(events),
            Err(error) => {
                if !was_failing {
                    let problem = format!("A trace could not be saved in {}: {error}.", self.folder.path.display());
                    terminal::eprint(&format!("{problem} It will be tried again."));
                }
                self.failed.push(Rc::downgrade(session));
            }
        }
    }

    /// Tries again to save each conversation whose last save failed.
    pub async fn retry(&mut self) {
        let kept: Vec<Rc<Session>> = self.failed.iter().filter_map(Weak::upgrade).collect();
        self.lost += self.failed.len() - kept.len();
        self.failed = kept.iter().map(Rc::downgrade).collect();
        for session in &kept {
            self.save(session).await;
        }
    }

    /// Returns a line for the summary, if some traces lack their latest events.
    pub fn unsaved_notice(&self) -> Option<String> {
        let unsaved = self.failed.len() + self.lost;
        (unsaved > 0).then(|| format!("Not saved to the end: {}.", count(unsaved, "conversation")))
    }
}
