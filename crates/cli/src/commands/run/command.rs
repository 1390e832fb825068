//! This runs one of the user's commands: the agent, `--before` or `--check`.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, Result};
use tokio::process::{Child, Command};

/// This much of the end of a command's output is kept.
const MAX_OUTPUT_BYTES: u64 = 4000;

/// A command that has started. It is killed when this is dropped.
pub struct Started {
    child: Child,
    /// Its output goes to a file, since a pipe would stay open for as long as anything that it has started.
    output: File,
}

/// Gives the words that run a line in the system's shell.
pub fn in_shell(line: &str) -> Vec<String> {
    let shell = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    shell.into_iter().chain([line]).map(str::to_owned).collect()
}

impl Started {
    /// Starts a command with no input, and with these variables added to its environment.
    pub fn new(words: &[String], variables: &[(String, String)]) -> Result<Self> {
        let (program, arguments) = words.split_first().context("The command is missing.")?;
        let (mut command, output) = (Command::new(program), tempfile::tempfile()?);
        command.args(arguments).envs(variables.iter().cloned()).kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
        // Ctrl-C then reaches only Rebound, which ends the rest in good order.
        #[cfg(unix)]
        command.process_group(0);
        Ok(Self { child: command.spawn().with_context(|| format!("{program} could not be started"))?, output })
    }

    /// Waits for the command itself to end.
    pub async fn wait(&mut self) -> Result<ExitStatus> {
        Ok(self.child.wait().await?)
    }

    /// Ends the command if it is still running, and gives the end of what it has printed.
    pub async fn finish(mut self) -> String {
        self.child.kill().await.ok();
        let (start, mut bytes) =
            (self.output.metadata().map_or(0, |it| it.len().saturating_sub(MAX_OUTPUT_BYTES)), Vec::new());
        self.output.seek(SeekFrom::Start(start)).and_then(|_| self.output.read_to_end(&mut bytes)).ok();
        let text = String::from_utf8_lossy(&bytes);
        // A line that has lost its start could hold half of a secret, which no pattern would know.
        if start > 0 { text.split_once('\n').unwrap_or_default().1 } else { &text }.trim_end().into()
    }
}
