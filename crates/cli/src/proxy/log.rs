//! The traces on disk, a line for each run, and the summary.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rebound_core::base::document::compact;
use rebound_core::base::text::{clip, count, list};
use rebound_core::base::time::Clock;
use rebound_core::lab::proxy::{Proxy, Recording};
use rebound_core::report::verdict;
use rebound_core::scenario::Verdict;
use rebound_core::trace::{Judgement, file};

use crate::clock::SystemClock;
use crate::terminal;

pub struct Log {
    folder: PathBuf,
    /// Starts each file's name, so that another day's proxy writes over nothing.
    stamp: String,
    verdicts: RefCell<HashMap<Verdict, usize>>,
    unread: Cell<usize>,
    is_failing: Cell<bool>,
}

impl Log {
    pub fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("The folder {} could not be made", folder.display()))?;
        let stamp = format!("{}-{}", SystemClock.now().utc().format("%Y%m%d-%H%M%S"), std::process::id());
        let (verdicts, unread, is_failing) = Default::default();
        Ok(Self { folder: folder.into(), stamp, verdicts, unread, is_failing })
    }

    pub fn note_unread(&self, path: &str) {
        self.unread.set(self.unread.get() + 1);
        terminal::tell(&format!("A request to {} was not understood, so it was passed on as it is.", clip(path, 60)));
    }

    /// A full disk is told once, and does not stop the agent.
    pub fn catch_up(&self, proxy: &Proxy) {
        for recording in proxy.take_changed() {
            let saved = self.save(&recording);
            if let (Err(error), false) = (&saved, self.is_failing.replace(saved.is_err())) {
                terminal::tell(&format!("A trace could not be saved in {}: {error}.", self.folder.display()));
            }
            self.report(&recording);
        }
    }

    /// New events take the place of the file's closing, so it is whole after each, and none is written twice.
    fn save(&self, recording: &Recording) -> io::Result<()> {
        // If this write fails, the next starts from the top.
        let (conversation, saved) = (recording.conversation(), recording.saved.take());
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let path = self.folder.join(format!("{}-{:04}.json", self.stamp, recording.number));
        let mut file = options.write(true).create(true).truncate(saved == 0).open(path)?;
        let mut text = if saved == 0 { file::opening(&conversation.default_title()) } else { String::new() };
        for (position, entry) in conversation.entries().iter().enumerate().skip(saved) {
            text += &format!("{}\n{}", if position == 0 { "" } else { "," }, compact(entry));
        }
        if saved > 0 {
            file.seek(SeekFrom::End(-(file::CLOSING.len() as i64)))?;
        }
        file.write_all((text + file::CLOSING).as_bytes())?;
        recording.saved.set(conversation.entries().len());
        Ok(())
    }

    fn report(&self, recording: &Recording) {
        let conversation = recording.conversation();
        for (position, run) in conversation.runs().iter().enumerate().skip(recording.reported.get()) {
            let Some(judgement) = conversation.runs().get(..=position).and_then(Judgement::of) else { break };
            recording.reported.set(position + 1);
            if recording.is_history(position) {
                continue;
            }
            *self.verdicts.borrow_mut().entry(judgement.verdict()).or_default() += 1;
            terminal::print(&[format!(
                "{}. “{}” {}",
                recording.number,
                clip(run.question(), 60),
                verdict::line(&judgement)
            )])
            .ok();
        }
    }

    pub fn summary(&self) -> Vec<String> {
        let verdicts = self.verdicts.borrow();
        let counted = Verdict::ALL
            .into_iter()
            .filter_map(|verdict| Some(format!("{} {}", verdicts.get(&verdict)?, verdict.name())));
        let runs = count(verdicts.values().sum(), "run");
        let mut lines =
            vec![if verdicts.is_empty() { format!("{runs}.") } else { format!("{runs}: {}.", list(counted)) }];
        lines.extend(
            (self.unread.get() > 0).then(|| format!("Passed on unread: {}.", count(self.unread.get(), "request"))),
        );
        lines
    }
}
