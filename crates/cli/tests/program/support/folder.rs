//! Each test runs the program in a temporary folder, and reads and writes files there.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use super::Running;

const PROGRAM: &str = env!("CARGO_BIN_EXE_rebound");

/// The path of the bundled shop suite, quoted for a command line.
pub const SHOP: &str = concat!('"', env!("CARGO_MANIFEST_DIR"), "/../../data/suites/shop.json\"");
/// The text of the bundled shop suite.
pub const SHOP_TEXT: &str = include_str!("../../../../../data/suites/shop.json");

/// A temporary folder, which is deleted when it is dropped.
pub struct Folder {
    root: TempDir,
    variables: Vec<(String, String)>,
}

impl Folder {
    /// Makes an empty folder.
    pub fn new() -> Self {
        Self { root: TempDir::new().unwrap(), variables: Vec::new() }
    }

    /// Sets an environment variable for whatever is started here from now on.
    pub fn set_env(&mut self, name: &str, value: &str) {
        self.variables.push((name.into(), value.into()));
    }

    /// Starts `rebound` here. `arguments` is split into words as a shell would split it, and nothing is expanded.
    pub fn rebound(&self, arguments: impl AsRef<str>) -> Running {
        Running::start(&mut self.command(arguments.as_ref()))
    }

    /// Gives the same as a command that has not been started.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.prepare(PROGRAM);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    /// Starts a shell script here, in which `"$REBOUND"` is the program.
    pub fn shell(&self, script: impl AsRef<str>) -> Running {
        Running::start(self.prepare("sh").args(["-c", script.as_ref()]).env("REBOUND", PROGRAM))
    }

    /// Makes a command that gets no key from the developer's environment, has its home here, and finds this `rebound`.
    fn prepare(&self, program: &str) -> Command {
        let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_remove("REBOUND_API_KEY").env("PATH", path);
        command.env("TMPDIR", self.root.path()).env("HOME", self.root.path()).envs(self.variables.clone());
        command
    }

    /// Returns the full path of a name in this folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// Writes a file. `content` is text or a JSON value.
    pub fn write(&self, name: &str, content: impl ToString) {
        fs::write(self.path(name), content.to_string()).unwrap();
    }

    /// Writes `scenario.json`, with the fields of `scenario`.
    pub fn write_scenario(&self, scenario: Value) {
        self.write("scenario.json", json!({ "format": "rebound.scenario", "version": 1, "scenario": scenario }));
    }

    /// Reads a file as text.
    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Counts the lines of a file, which may be missing.
    pub fn count_lines(&self, name: &str) -> usize {
        fs::read_to_string(self.path(name)).unwrap_or_default().lines().count()
    }

    /// Reads a file as JSON.
    #[track_caller]
    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    /// Lists the names in a subfolder, sorted. With `"."` it lists this folder.
    pub fn list(&self, subfolder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(subfolder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}
