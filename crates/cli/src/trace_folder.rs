//! This names and writes the files in which another agent's traces are saved.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rebound_base::secrets::Masker;
use rebound_base::time::Clock;
use rebound_core::trace::{Conversation, file};

use crate::atomic_write;
use crate::clock::SystemClock;

/// A folder of traces.
pub struct TraceFolder {
    /// This is where it is, as the user gave it.
    pub path: PathBuf,
    /// This starts each file's name, so that another day's command writes over nothing.
    stamp: String,
}

impl TraceFolder {
    /// Makes the folder if it is missing, so that a bad place is refused before any work.
    pub fn open(path: &Path) -> Result<Self> {
        atomic_write::create_folder(path)
            .with_context(|| format!("The folder {} could not be made", path.display()))?;
        let stamp = format!("{}-{}", SystemClock.now().utc().format("%Y%m%d-%H%M%S"), std::process::id());
        Ok(Self { path: path.into(), stamp })
    }

    /// Gives the path of the trace with this number.
    pub fn file(&self, number: u64) -> PathBuf {
        self.path.join(format!("{}-{number:04}.json", self.stamp))
    }
}

/// Saves a trace with its secrets masked.
pub fn write(path: &Path, conversation: &Conversation) -> Result<()> {
    let mut masker = Masker::default();
    let masked = conversation.masked(&mut masker)?;
    atomic_write::write(path, &[&file::write_compact(&masked.default_title(), &masked, masker.count())])?;
    Ok(())
}
