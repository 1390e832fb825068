//! This lets `rebound mcp` find the `rebound run` that it belongs to. MCP clients strip the environment of a server that
//! they start, so a run leaves its address in a file that is named for its process.

use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rebound_base::versioned::compact;
use serde::{Deserialize, Serialize};

use crate::{atomic_write, processes};

/// How to reach a run.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunAddress {
    /// It listens here, on loopback.
    pub socket: SocketAddr,
    /// It wants this secret, which only its user can read.
    pub token: String,
}

/// Keeps this process's run findable until it is dropped.
pub struct Registration(PathBuf);

/// Gives the folder of the files. It depends on no variable, since those may differ between the two processes.
fn folder() -> PathBuf {
    #[cfg(unix)]
    return format!("/tmp/rebound-{}", rustix::process::getuid().as_raw()).into();
    #[cfg(not(unix))]
    return std::env::temp_dir().join("rebound-runs");
}

/// Whether the folder exists, and nobody else can have put anything there.
fn is_private() -> bool {
    let Ok(metadata) = fs::symlink_metadata(folder()) else { return false };
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        if metadata.uid() != rustix::process::getuid().as_raw() || metadata.mode() & 0o077 != 0 {
            return false;
        }
    }
    metadata.is_dir()
}

impl RunAddress {
    /// Makes this the address of this process's run.
    pub fn register(&self) -> Result<Registration> {
        let (path, shown) = (folder().join(std::process::id().to_string()), folder().display().to_string());
        atomic_write::create_folder(&folder()).with_context(|| format!("The folder {shown} could not be made"))?;
        ensure!(is_private(), "The folder {shown} is open to other users. Remove it.");
        atomic_write::write(&path, &[&compact(self)]).with_context(|| format!("Nothing can be written in {shown}"))?;
        Ok(Registration(path))
    }

    /// Finds the run that has started a process, however indirectly. `process` is only asked if there is any run.
    pub fn above(process: impl FnOnce() -> Option<u32>) -> Option<Self> {
        let has_runs = is_private() && fs::read_dir(folder()).is_ok_and(|mut files| files.next().is_some());
        let read = |pid: u32| serde_json::from_slice(&fs::read(folder().join(pid.to_string())).ok()?).ok();
        processes::lineage(has_runs.then(process)??).find_map(read)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        fs::remove_file(&self.0).ok();
    }
}
