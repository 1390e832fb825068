//! This saves a batch's results. Each file is replaced whole as trials finish, so it is valid however the program ends.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rebound_base::secrets::Masker;
use rebound_demo::sample::catalogue;
use rebound_eval::trials::batch::{Batch, Trial};
use rebound_eval::trials::results::Results;
use rebound_eval::trials::{results_csv, results_file};
use tokio::time::Instant;

use super::Flags;
use crate::output_guard::{Destination, OutputGuard, OutputKind, cannot_write, ensure_not_in_use, opens_as};
use crate::{input_files, terminal};

/// After a save, the next waits this many times as long as it took. Saving then takes a fixed share of a batch's time,
/// however large its files grow.
const REST_PER_SAVE: u32 = 10;

const JSON: OutputKind =
    OutputKind { flag: "--json", name: "results file", is_own: |opening| opens_as(&results_file::FORMAT, opening) };
const CSV: OutputKind = OutputKind { flag: "--csv", name: "CSV of trials", is_own: results_csv::is_own };

/// Keeps the files of `--json` and `--csv` up to date.
pub struct ResultsFiles {
    json: Option<Output>,
    csv: Option<Output>,
    /// Counts the trials that the files hold. It is `None` before the first save.
    saved: Option<usize>,
    next_save: Instant,
}

struct Output {
    destination: Destination,
    /// Holds the text of the trials so far, so that each trial's is only made once.
    rows: String,
    lock: Option<File>,
}

impl ResultsFiles {
    /// Checks that both may be written, and writes nothing yet.
    pub fn allow(flags: &Flags, guard: &mut OutputGuard) -> Result<Self> {
        let mut allow = |kind, path: &Option<PathBuf>| -> Result<_> {
            let destination = path.as_ref().map(|path| guard.file(kind, path)).transpose()?;
            Ok(destination.map(|destination| Output { destination, rows: String::new(), lock: None }))
        };
        Ok(Self {
            json: allow(JSON, &flags.json)?,
            csv: allow(CSV, &flags.csv)?,
            saved: None,
            next_save: Instant::now(),
        })
    }

    /// Returns the trials that the JSON file already holds, if it is this batch and was interrupted. `batch` is masked,
    /// as the file is. A finished batch is measured afresh, and another unfinished one is moved aside.
    pub fn resume(&self, batch: &Batch, mut masker: Masker) -> Result<Vec<Trial>> {
        let Some(path) = self.json.as_ref().and_then(|json| json.destination.file()) else { return Ok(Vec::new()) };
        // Another batch may have begun while this one was connecting.
        ensure_not_in_use(path)?;
        let earlier = input_files::results(path).ok();
        let Some(earlier) = earlier.filter(is_interrupted) else { return Ok(Vec::new()) };
        if masker.value(&earlier.batch)? == *batch {
            return Ok(earlier.trials);
        }
        let mut names = (1..).map(|number| path.with_added_extension(format!("unfinished-{number}")));
        let aside = names.find(|it| it.symlink_metadata().is_err()).unwrap_or_default();
        fs::rename(path, &aside).with_context(|| cannot_write(&aside))?;
        let (path, aside) = (path.display(), aside.display());
        terminal::eprint(&format!("{path} held another batch, unfinished. It is kept as {aside}."));
        Ok(Vec::new())
    }

    /// Says when the next save is due, or returns `None` while the files hold every trial.
    pub fn due(&self, results: &Results) -> Option<Instant> {
        (self.saved != Some(results.trials.len())).then_some(self.next_save)
    }

    /// Brings the regular files up to date. A pipe or a terminal waits for [`Self::finish`].
    pub fn save(&mut self, results: &Results) -> Result<()> {
        let started = Instant::now();
        self.write(results, |destination| destination.file().is_some())?;
        self.next_save = Instant::now() + started.elapsed() * REST_PER_SAVE;
        Ok(())
    }

    /// Writes the outputs that are streams.
    pub fn finish(mut self, results: &Results) -> Result<()> {
        self.write(results, |destination| destination.file().is_none())
    }

    fn write(&mut self, results: &Results, wanted: fn(&Destination) -> bool) -> Result<()> {
        let known = self.saved.replace(results.trials.len()).unwrap_or(0);
        for (position, trial) in results.trials.iter().enumerate().skip(known) {
            self.json.iter_mut().for_each(|json| json.rows += &results_file::line(results, position));
            self.csv.iter_mut().for_each(|csv| csv.rows += &results_csv::line(&results.batch, trial));
        }
        if let Some(json) = self.json.as_mut().filter(|it| wanted(&it.destination)) {
            let (opening, totals) =
                (results_file::opening(&results.batch), results_file::totals(results, &catalogue()));
            json.lock = json.destination.write(&[&opening, &json.rows, &totals])?;
        }
        if let Some(csv) = self.csv.as_mut().filter(|it| wanted(&it.destination)) {
            csv.lock = csv.destination.write(&[&results_csv::heading(), &csv.rows])?;
        }
        Ok(())
    }

    /// Tells the user how to go on with an interrupted batch. With no JSON file, it saves one in the temporary folder.
    pub fn print_how_to_resume(&self, results: &Results) -> Result<()> {
        match &self.json {
            Some(json) if json.destination.file().is_some() => terminal::eprint("Run the same command again to go on."),
            Some(_) => {}
            None => {
                let mut file = tempfile::Builder::new().prefix("rebound-trials-").suffix(".json").tempfile()?;
                let text = results_file::write(results, &catalogue());
                file.write_all(text.as_bytes()).with_context(|| cannot_write(file.path()))?;
                terminal::eprint(&format!("To go on, run it again with --json {}", file.keep()?.1.display()));
            }
        }
        Ok(())
    }
}

/// Tells whether a batch has some of its trials but not all, so that there is something to resume.
pub fn is_interrupted(results: &Results) -> bool {
    !results.is_complete() && !results.trials.is_empty()
}
