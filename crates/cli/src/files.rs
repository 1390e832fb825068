//! Reading the user's files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use rebound_core::base::document::{Format, ReadError};

pub fn open<T>(path: &Path, format: &Format, parse: impl FnOnce(&str) -> Result<T, ReadError>) -> Result<T> {
    let read = || -> Result<T> {
        // A pipe has no size to ask for, so one byte too many is read instead.
        let mut bytes = Vec::new();
        File::open(path)?.take(format.limit_bytes() + 1).read_to_end(&mut bytes)?;
        format.check_size(bytes.len() as u64)?;
        // The decoding that a browser does.
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Ok(parse(&text)?)
    };
    read().with_context(|| format!("{} could not be opened", path.display()))
}
