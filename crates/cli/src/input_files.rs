//! This reads the files that the user names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use rebound_base::versioned::{FileFormat, ReadError};
use rebound_core::config::{Policy, Scenario};
use rebound_demo::sample::catalogue;
use rebound_eval::suite::Suite;
use rebound_eval::trials::questions::{self, Question};
use rebound_eval::trials::results::Results;
use rebound_eval::trials::results_file;
use rebound_eval::{share_link, suite};

/// Reads a file within its format's size limit, and parses its text. An error names the file.
pub fn open<T>(path: &Path, format: &FileFormat, parse: impl FnOnce(&str) -> Result<T, ReadError>) -> Result<T> {
    let read = || -> Result<T> {
        // A pipe has no size to ask for, so one byte too many is read instead.
        let mut bytes = Vec::new();
        File::open(path)?.take(format.limit_bytes() + 1).read_to_end(&mut bytes)?;
        format.check_size(bytes.len() as u64)?;
        // This decodes as a browser does, so that the page and the program read the same text.
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Ok(parse(&text)?)
    };
    read().with_context(|| cannot_open(path))
}

/// Words the start of the error for a file that could not be read.
pub fn cannot_open(path: &Path) -> String {
    format!("{} could not be opened", path.display())
}

/// Reads a scenario from a file, or from a link that was copied from the page.
pub fn scenario(given: &str) -> Result<Scenario> {
    match given.rsplit('#').next().and_then(share_link::in_fragment) {
        Some(encoded) => share_link::decode(encoded.trim(), &catalogue()).context("The link could not be opened"),
        None => open(Path::new(given), &share_link::FORMAT, |text| share_link::read(text, &catalogue())),
    }
}

/// Reads the scenario for another agent, if there is one. Its own defences are not used: only `policy` turns any on.
pub fn staging(given: Option<&str>, policy: Option<&Policy>) -> Result<Scenario> {
    let mut staged = given.map(scenario).transpose()?.unwrap_or_default();
    staged.policy.defences = policy.map(|policy| policy.defences.clone()).unwrap_or_default();
    Ok(staged)
}

/// Reads a file of questions, or the tests of a suite.
pub fn questions(path: &Path) -> Result<Vec<Question>> {
    open(path, &questions::FORMAT, |text| match questions::read(text) {
        Err(ReadError::Foreign { found, .. }) if found.contains(suite::FORMAT.name) => {
            Ok(suite::read(text, &catalogue())?.cases)
        }
        read => read,
    })
}

/// Reads a results file, as `--json` writes it.
pub fn results(path: &Path) -> Result<Results> {
    open(path, &results_file::FORMAT, |text| results_file::read(text, &catalogue()))
}

/// Reads a suite: a world and its cases.
pub fn suite(path: &Path) -> Result<Suite> {
    open(path, &suite::FORMAT, |text| suite::read(text, &catalogue()))
}
