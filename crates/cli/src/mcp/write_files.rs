//! This keeps the record of writes on disk: a folder for each server, and a file for each write.

use std::any::Any;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::LocalBoxFuture;
use rebound_base::secrets::Masker;
use rebound_base::versioned::compact;
use rebound_proxy::relay::{WRITE_FORMAT, Write, WriteRecord};
use siphasher::sip::SipHasher13;

use crate::{atomic_write, input_files};

const LOCK_POLL: Duration = Duration::from_millis(2);

/// The writes to one server.
pub struct WriteFiles {
    folder: PathBuf,
}

/// Gives the folder that holds the record of every server. Of the usual variables for that, a client only passes `HOME` on.
pub fn root(given: Option<&Path>) -> Result<PathBuf> {
    let usual = || Some(std::env::home_dir()?.join(".local/state/rebound/writes"));
    given
        .map(Path::to_owned)
        .or_else(usual)
        .context("There is no home folder for the record of writes. Name one with --writes.")
}

/// Lists the files of every server's writes.
pub fn all_files(root: &Path) -> io::Result<Vec<PathBuf>> {
    let folders = entries(root)?.into_iter().filter(|path| path.is_dir());
    Ok(folders.map(|folder| files(&folder)).collect::<io::Result<Vec<_>>>()?.concat())
}

/// Reads one of those files.
pub fn read(path: &Path) -> Result<Write> {
    input_files::open(path, &WRITE_FORMAT, |text| WRITE_FORMAT.read(text))
}

/// Gives a short name for a text, which is the same in every process and every release.
pub fn hash(text: &str) -> u64 {
    SipHasher13::new().hash(text.as_bytes())
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.path())).collect(),
    }
}

fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(entries(folder)?.into_iter().filter(|path| path.to_string_lossy().ends_with(".write.json")).collect())
}

impl WriteFiles {
    /// Names the record of the server with this identity. Nothing is made until the first write.
    pub fn new(root: &Path, identity: &str) -> Self {
        Self { folder: root.join(format!("{:016x}", hash(identity))) }
    }

    fn file(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{}.write.json", id.replace(|c: char| !c.is_ascii_alphanumeric(), "")))
    }

    fn cannot_write(&self, error: impl std::fmt::Display) -> String {
        format!("it could not be put on record in {} ({error})", self.folder.display())
    }
}

impl WriteRecord for WriteFiles {
    fn lock(&self, tool: &str) -> LocalBoxFuture<'_, Result<Box<dyn Any>, String>> {
        let path = self.folder.join(format!("{:016x}.lock", hash(tool)));
        Box::pin(async move {
            let opened = atomic_write::create_folder(&self.folder)
                .and_then(|()| File::options().create(true).append(true).open(path));
            let file = opened.map_err(|error| self.cannot_write(error))?;
            loop {
                match file.try_lock() {
                    Ok(()) => return Ok(Box::new(file) as Box<dyn Any>),
                    Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL).await,
                    Err(TryLockError::Error(error)) => return Err(self.cannot_write(error)),
                }
            }
        })
    }

    fn list(&self) -> Result<Vec<Write>, String> {
        let mut writes = Vec::new();
        for path in files(&self.folder).map_err(|error| self.cannot_write(error))? {
            match read(&path) {
                Ok(write) => writes.push(write),
                // Another tool's write has been settled since the folder was listed.
                Err(_) if !path.exists() => {}
                Err(error) => return Err(format!("the record of earlier writes cannot be read ({error:#})")),
            }
        }
        Ok(writes)
    }

    fn save(&self, write: &Write) -> Result<(), String> {
        let text = Masker::default().json(&compact(&WRITE_FORMAT.wrap(write)));
        // Replacing a file flushes it anyway. A new one must survive a power cut too, and so must its name.
        let flush = |file: File| {
            if write.response.is_none() {
                file.sync_data()?;
                File::open(&self.folder).and_then(|folder| folder.sync_all()).ok();
            }
            Ok(())
        };
        atomic_write::write(&self.file(&write.id), &[&text]).and_then(flush).map_err(|error| self.cannot_write(error))
    }

    fn remove(&self, id: &str) {
        fs::remove_file(self.file(id)).ok();
    }
}
