//! `rebound writes` lists and clears the writes that `rebound mcp` has on record.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use rebound_base::text::{clip, count, quote};
use rebound_base::time::Clock;
use rebound_base::versioned::compact;
use rebound_proxy::relay::Write;

use crate::clock::SystemClock;
use crate::exit_status::ExitStatus;
use crate::mcp::write_files;
use crate::terminal;

/// Says which record to use, and what to clear in it.
#[derive(Args)]
pub struct Flags {
    /// Take these writes off the record, or all of them, so that they can be sent again
    #[arg(long, value_name = "ID", num_args = 0..)]
    clear: Option<Vec<String>>,
    /// The folder that rebound mcp was given with --writes
    #[arg(long, value_name = "FOLDER")]
    writes: Option<PathBuf>,
}

fn id_of(file: &Path) -> String {
    file.file_prefix().unwrap_or_default().to_string_lossy().into_owned()
}

/// Prints a line for each write on record, or clears some.
pub fn run(flags: &Flags) -> Result<ExitStatus> {
    let root = write_files::root(flags.writes.as_deref())?;
    let mut files = write_files::all_files(&root).with_context(|| format!("{} could not be read", root.display()))?;
    let Some(ids) = &flags.clear else { return list(&files) };
    for id in ids {
        ensure!(
            files.iter().any(|file| id_of(file) == *id),
            "No write {} is on record. Nothing was cleared.",
            quote(id)
        );
    }
    files.retain(|file| ids.is_empty() || ids.contains(&id_of(file)));
    for file in &files {
        std::fs::remove_file(file).with_context(|| format!("{} could not be removed", file.display()))?;
    }
    terminal::print([format!("Cleared {}.", count(files.len(), "write"))])?;
    Ok(ExitStatus::Holds)
}

fn list(files: &[PathBuf]) -> Result<ExitStatus> {
    let mut writes: Vec<_> = files.iter().map(|file| (id_of(file), write_files::read(file))).collect();
    writes.retain(|(_, write)| !write.as_ref().is_ok_and(|it| it.expires.is_some_and(|time| time < SystemClock.now())));
    writes.sort_by_key(|(_, write)| write.as_ref().ok().map(|write| write.sent));
    let line = |(id, write): &(String, Result<Write>)| match write {
        Ok(Write { server, call, sent, response, .. }) => {
            let state = if response.is_some() { "done, perhaps unheard" } else { "in doubt" };
            let (time, arguments) = (sent.utc().format("%Y-%m-%d %H:%M:%S UTC"), clip(&compact(&call.arguments), 200));
            format!("{id}  {time}  {state}  {server}  {} {arguments}", call.name)
        }
        Err(error) => format!("{id}  {error:#}"),
    };
    let advice = match writes.is_empty() {
        true => "No write is in doubt.",
        false => "Once you know whether one happened, clear it with: rebound writes --clear ID",
    };
    terminal::print(writes.iter().map(line).chain([advice.into()]))?;
    Ok(ExitStatus::Holds)
}
