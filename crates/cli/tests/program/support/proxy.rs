//! This starts `rebound proxy` on a free port, and reads the traces that it saves.

use nix::sys::signal::Signal;
use serde_json::Value;

use super::{Folder, Output, Running, wait_until};

/// A proxy that is listening. It saves its traces in the subfolder `traces`.
pub struct Proxy<'a> {
    /// Its address, which an agent takes for the model server's.
    pub url: String,
    /// The token that a page needs to watch it.
    pub token: String,
    folder: &'a Folder,
    running: Running,
}

/// What a proxy left behind when it was stopped.
pub struct Stopped {
    /// What it printed.
    pub output: Output,
    /// One trace for each conversation, in the order in which they began.
    pub traces: Vec<Value>,
}

impl<'a> Proxy<'a> {
    /// Starts a proxy in front of `upstream`, with any further `flags`.
    pub async fn start(folder: &'a Folder, upstream: &str, flags: &str) -> Self {
        Self::attach(folder, folder.rebound(format!("{} {flags}", Self::arguments(upstream)))).await
    }

    /// Returns the arguments for a test that starts the proxy in its own way, and then calls [`Self::attach`].
    pub fn arguments(upstream: &str) -> String {
        format!("proxy --upstream {upstream} --port 0 --traces traces")
    }

    /// Waits until a proxy that has been started says where it listens.
    pub async fn attach(folder: &'a Folder, running: Running) -> Self {
        let line = running.line_with("#watch=").await;
        let (url, token) = line.rsplit(' ').next().unwrap().split_once("/rebound/#watch=").unwrap();
        Self { url: url.into(), token: token.into(), folder, running }
    }

    /// Waits until a trace with a finished run has been saved, which happens a little after the reply.
    pub async fn wait_for_saved_run(&self) {
        let has_ended = |trace: &Value| events(trace, "run_ended").next().is_some();
        wait_until("a finished run is saved", || self.traces().iter().any(has_ended)).await;
    }

    /// Reads the traces that have been saved so far. It skips the temporary file of a save that is under way.
    pub fn traces(&self) -> Vec<Value> {
        let names = self.folder.list("traces").into_iter().filter(|name| name.ends_with(".json"));
        names.map(|name| self.folder.json(&format!("traces/{name}"))).collect()
    }

    /// Stops the proxy as Ctrl-C does, and reads every file in its traces folder.
    pub async fn stop(self) -> Stopped {
        let output = self.running.stop(Signal::SIGINT).await;
        let traces =
            self.folder.list("traces").iter().map(|name| self.folder.json(&format!("traces/{name}"))).collect();
        Stopped { output, traces }
    }
}

impl Stopped {
    /// Returns all the traces as one JSON text.
    pub fn saved(&self) -> String {
        serde_json::to_string(&self.traces).unwrap()
    }
}

/// Returns a trace's events of one kind, such as `call_finished`.
pub fn events<'a>(trace: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    trace["events"].as_array().unwrap().iter().filter_map(move |entry| entry["event"].get(kind))
}
