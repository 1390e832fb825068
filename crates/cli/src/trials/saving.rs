//! The results files. They are whole after every trial, so that nothing finished is lost however the program ends.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rebound_core::lab::results::Results;
use rebound_core::lab::trials::Batch;
use rebound_core::lab::{results_csv, results_file};
use rebound_core::scenario::Catalogue;

use crate::{files, terminal};

/// The trials that `path` already holds, if it is this batch and was interrupted. A finished batch is measured afresh.
pub fn resume(path: &Path, batch: &Batch, built_in: &dyn Catalogue) -> Result<Option<Results>> {
    if !path.is_file() {
        return Ok(None);
    }
    let earlier = files::results(path, built_in);
    match earlier.ok().filter(|earlier| !earlier.is_complete() && !earlier.trials.is_empty()) {
        Some(earlier) if earlier.batch == *batch => Ok(Some(earlier)),
        Some(_) => {
            let aside =
                (1..).map(|number| path.with_added_extension(format!("unfinished-{number}"))).find(|it| !it.exists());
            let aside = aside.unwrap_or_default();
            fs::rename(path, &aside).with_context(|| cannot_write(&aside))?;
            terminal::tell(&format!(
                "{} held another batch, unfinished. It is kept as {}.",
                path.display(),
                aside.display()
            ));
            Ok(None)
        }
        None => Ok(None),
    }
}

#[derive(Clone, Copy)]
pub enum Kind {
    Json,
    Csv,
}

pub struct Output<'a> {
    kind: Kind,
    path: PathBuf,
    file: File,
    /// Where the next trial goes. `None` for a pipe or a terminal, which gets everything at the end.
    next: Option<u64>,
    built_in: &'a dyn Catalogue,
}

impl<'a> Output<'a> {
    pub fn create(kind: Kind, path: &Path, results: &Results, built_in: &'a dyn Catalogue) -> Result<Self> {
        // Not truncated: a file that is resumed gets the bytes that it has, and so never holds less than before.
        let file =
            File::options().write(true).create(true).truncate(false).open(path).with_context(|| cannot_write(path))?;
        let next = file.metadata()?.is_file().then_some(0);
        let mut output = Self { kind, path: path.into(), file, next, built_in };
        if next.is_some() && output.file.try_lock().is_err_and(|error| matches!(error, fs::TryLockError::WouldBlock)) {
            bail!("Another batch is writing {}.", path.display());
        }
        output.put(&output.whole(results), results)?;
        Ok(output)
    }

    /// Saves the last trial of `results`.
    pub fn add(&mut self, results: &Results) -> Result<()> {
        let Some((trial, earlier)) = results.trials.split_last() else { return Ok(()) };
        let added = match self.kind {
            Kind::Json => results_file::line(results, earlier.len()) + &self.ending(results),
            Kind::Csv => results_csv::line(&results.batch, trial),
        };
        self.put(&added, results)
    }

    pub fn finish(mut self, results: &Results) -> Result<()> {
        if self.next.is_none() {
            self.file.write_all(self.whole(results).as_bytes()).with_context(|| cannot_write(&self.path))?;
        }
        Ok(())
    }

    fn whole(&self, results: &Results) -> String {
        match self.kind {
            Kind::Json => results_file::write(results, self.built_in),
            Kind::Csv => results_csv::write(results),
        }
    }

    /// What follows the trials, and is written over by the next.
    fn ending(&self, results: &Results) -> String {
        match self.kind {
            Kind::Json => results_file::totals(results, self.built_in),
            Kind::Csv => String::new(),
        }
    }

    /// `text` runs from `next` to the end of the file.
    fn put(&mut self, text: &str, results: &Results) -> Result<()> {
        let Some(start) = self.next else { return Ok(()) };
        let end = start + text.len() as u64;
        self.next = Some(end - self.ending(results).len() as u64);
        let mut write = || {
            self.file.seek(SeekFrom::Start(start))?;
            self.file.write_all(text.as_bytes())?;
            self.file.set_len(end)
        };
        write().with_context(|| cannot_write(&self.path))
    }
}

/// For an interrupted batch that was given no results file.
pub fn rescue(results: &Results, built_in: &dyn Catalogue) -> Result<PathBuf> {
    let (mut file, path) = tempfile::Builder::new().prefix("rebound-trials-").suffix(".json").tempfile()?.keep()?;
    file.write_all(results_file::write(results, built_in).as_bytes()).with_context(|| cannot_write(&path))?;
    Ok(path)
}

fn cannot_write(path: &Path) -> String {
    format!("{} could not be written", path.display())
}
