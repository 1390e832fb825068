//! Runs batches of trials, and holds the one that is shown and those before it. Each is saved as it goes.

use std::cell::Cell;
use std::time::Duration;

use futures::channel::oneshot;
use futures::future::select;
use futures::{FutureExt, StreamExt};
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::text::list;
use rebound_base::time::{Clock, Timestamp};
use rebound_base::versioned::{FileFormat, ReadError};
use rebound_demo::sample::catalogue;
use rebound_eval::trials::arm::Arm;
use rebound_eval::trials::results::Results;
use rebound_eval::trials::runner::{Runner, TrialError};
use rebound_eval::trials::{results_file, runner};
use rebound_llm::ModelSetup;
use serde::{Deserialize, Serialize};

use super::{TrialsForm, form_state};
use crate::features::background_job::BackgroundJob;
use crate::features::lab::RunSetup;
use crate::features::model_server::Connection;
use crate::features::notices::{Notices, Topic};
use crate::features::runs::{Pane, unattended_runner};
use crate::features::storage::{Autosave, Stored};
use crate::platform::clock::BrowserClock;
use crate::platform::{pending_work, web_locks};
use crate::settings::Persisted;

/// The number of batches that are kept in the browser.
pub const MAX_BATCHES: usize = 10;
const BATCHES: FileFormat = FileFormat { name: "batches", version: 1, limit_mb: 1 };
/// Simulated trials never wait, so they give the page a turn this often.
const YIELD_EVERY: Duration = Duration::from_millis(20);

/// The stored list of batches. Their trials are stored apart from it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SavedBatches {
    /// The batches, at most [`MAX_BATCHES`] of them.
    pub newest_first: Vec<SavedBatch>,
}

impl Persisted for SavedBatches {}

/// One batch in the stored list.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedBatch {
    /// The time at which it began or was opened, which also identifies it.
    pub started: Timestamp,
    /// The words by which it is listed.
    pub title: String,
    /// Whether it came from a file. Such a batch may name servers and hold code that the user has not agreed to, so it
    /// is only read.
    #[serde(default)]
    pub is_from_file: bool,
    /// The servers that it ran on, in words. The rest of it must run on the same ones.
    #[serde(default)]
    servers: String,
}

impl SavedBatch {
    /// Gives the name of its stored trials and of its lock.
    fn name(&self) -> String {
        format!("trials {}", self.started.0)
    }
}

/// The point from which the running batch's pace is measured.
#[derive(Clone, Copy)]
pub struct BatchProgress {
    /// The time at which the batch began or went on.
    pub since: Timestamp,
    /// The number of trials that it had by then.
    pub done_before: usize,
}

/// The state of the Trials page.
#[derive(Clone, Copy)]
pub struct Trials {
    /// The settings for the next batch.
    pub form: Stored<TrialsForm>,
    /// The list of batches that are kept.
    pub saved: Stored<SavedBatches>,
    /// The batch that `results` belong to.
    pub shown: RwSignal<Option<SavedBatch>>,
    /// The trials of the batch that is shown.
    pub results: RwSignal<Option<Results>>,
    /// The progress of the batch that this tab is running, if it is running one.
    pub running: RwSignal<Option<BatchProgress>>,
    /// The batch that another tab is running, if this one has looked at it.
    elsewhere: RwSignal<Option<SavedBatch>>,
    /// The reason why the last batch could not go on.
    pub error: RwSignal<Option<TrialError>>,
    /// The pane for the trial that is open as cards.
    pub inspected: Pane,
    stop: StoredValue<Option<oneshot::Sender<()>>>,
    setup: &'static RunSetup,
    autosave: Autosave,
    notices: Notices,
}

impl Trials {
    /// Loads the form and the list of batches from the browser's storage.
    pub fn new(setup: &'static RunSetup, autosave: Autosave, notices: Notices) -> Self {
        let (shown, results, running, elsewhere, error, stop) = Default::default();
        let (form, saved) = (Stored::load(&form_state::FORMAT, notices), Stored::load(&BATCHES, notices));
        let inspected = Pane::new();
        Self { form, saved, shown, results, running, elsewhere, error, inspected, stop, setup, autosave, notices }
    }

    /// Brings back the newest batch, unless one is shown.
    pub fn restore(self) {
        let newest = self.saved.with(|saved| saved.newest_first.first().cloned());
        if let Some(newest) = newest.filter(|_| self.shown.with(Option::is_none)) {
            spawn_local(self.show_saved(newest));
        }
    }

    /// Shows a saved batch. One that another tab is running is opened again when that ends.
    pub async fn show_saved(self, batch: SavedBatch) {
        let is_free = web_locks::try_acquire(&batch.name()).await.is_some();
        self.elsewhere.set((!is_free).then(|| batch.clone()));
        self.open(batch.clone()).await;
        if !is_free {
            web_locks::acquire(&batch.name()).await;
            if untrack(|| self.shown.get()).as_ref() == Some(&batch) {
                self.open(batch).await;
                self.elsewhere.set(None);
            }
        }
    }

    /// Says whether another tab is running the batch that is shown.
    pub fn is_running_elsewhere(self) -> bool {
        self.elsewhere.with(|batch| batch.is_some() && *batch == self.shown.get())
    }

    async fn open(self, batch: SavedBatch) {
        let lines = self.autosave.read(&batch.name()).await;
        if self.running.get_untracked().is_some() || lines.is_empty() {
            return;
        }
        let read = results_file::read(&lines.concat(), &catalogue());
        let refusal = read.as_ref().err().map(|error| format!("A saved batch of trials cannot be read: {error}."));
        self.notices.set(Topic::Reading("trials"), refusal);
        if let Ok(results) = read {
            self.show(batch, results);
        }
    }

    fn show(self, batch: SavedBatch, results: Results) {
        self.results.set(Some(results));
        self.error.set(None);
        self.shown.set(Some(batch));
    }

    /// Starts the batch that the form describes, or says why it cannot. With `each_defence`, the arms are the last
    /// policy with and without each of its defences.
    pub async fn start(self, connection: Connection, each_defence: bool) -> Result<(), String> {
        let mut batch = untrack(|| self.form.with(|form| form.batch(self.setup, connection)))?;
        if let Some(last) = batch.arms.last().filter(|_| each_defence) {
            batch.arms = Arm::each_defence_of(&last.policy);
        }
        batch.validate(&catalogue())?;
        for arm in &mut batch.arms {
            if let Some(address) = arm.address.clone() {
                let found = connection.model_at(address.clone(), &batch.model.name).await;
                arm.model = Some(found.map_err(|connect_error| format!("{} at {address}", connect_error.title()))?);
            }
        }
        if self.running.get_untracked().is_none() {
            let servers = self.describe_servers(&batch.model, connection);
            self.run(self.add_batch(Results::new(batch), Some(servers)), connection);
        }
        Ok(())
    }

    /// Shows the results in a file, and keeps them as a batch, unless one is running.
    pub fn open_file(self, text: &str) -> Result<(), ReadError> {
        let results = results_file::read(text, &catalogue())?;
        if self.running.get_untracked().is_none() {
            self.add_batch(results, None);
        }
        Ok(())
    }

    fn describe_servers(self, model: &ModelSetup, connection: Connection) -> String {
        untrack(|| {
            let (servers, writes) = self.form.with(|form| (form.servers(self.setup), form.with_real_writes));
            let tools = match list(servers.iter().map(|server| &server.label)) {
                _ if servers.is_empty() => "no MCP server".into(),
                labels if writes => format!("the tools of {labels} and real writes"),
                labels => format!("the tools of {labels} and no real writes"),
            };
            format!("{}, with {tools}", if model.demo { "the demo model".into() } else { connection.address() })
        })
    }

    /// Saves and shows a batch, as the newest in the list. One from a file has no `servers`.
    fn add_batch(self, results: Results, servers: Option<String>) -> SavedBatch {
        let (is_from_file, servers) = (servers.is_none(), servers.unwrap_or_default());
        let saved = SavedBatch { started: BrowserClock.now(), title: results.batch.title(), is_from_file, servers };
        let trials = (0..results.trials.len()).map(|position| results_file::line(&results, position));
        let lines = [results_file::opening(&results.batch)].into_iter().chain(trials).collect();
        self.autosave.write_guarded(saved.name(), lines, pending_work::begin("saving a batch of trials".into()));
        let dropped = self.saved.update(|SavedBatches { newest_first }| {
            newest_first.insert(0, saved.clone());
            newest_first.split_off(MAX_BATCHES.min(newest_first.len()))
        });
        dropped.iter().for_each(|old| self.autosave.write(old.name(), 0, Vec::new()));
        self.show(saved.clone(), results);
        saved
    }

    /// Runs the trials that the shown batch lacks.
    pub fn resume(self, connection: Connection) {
        let Some(saved) = self.shown.get() else { return };
        let now = self.results.with(|results| Some(self.describe_servers(&results.as_ref()?.batch.model, connection)));
        if !saved.servers.is_empty() && now.is_some_and(|now| now != saved.servers) {
            let refusal = format!("This batch ran on {}. Set that again to continue it.", saved.servers);
            return self.notices.tell(Topic::Starting, refusal);
        }
        self.notices.clear(Topic::Starting);
        spawn_local(async move {
            // Another tab may have added some trials.
            self.open(saved.clone()).await;
            self.run(saved, connection);
        });
    }

    fn run(self, saved: SavedBatch, connection: Connection) {
        let Some(results) = self.results.get_untracked().filter(|_| self.running.get_untracked().is_none()) else {
            return;
        };
        let (stop, stopped) = oneshot::channel();
        self.stop.set_value(Some(stop));
        self.running.set(Some(BatchProgress { since: BrowserClock.now(), done_before: results.trials.len() }));
        let servers = untrack(|| self.form.with(|form| form.servers(self.setup)));
        let of_arm = |(position, arm): (usize, &Arm)| {
            unattended_runner(
                connection.connect_at(results.batch.model_of(position), arm.address.clone()),
                servers.clone(),
            )
        };
        let runners: Vec<Runner> = results.batch.arms.iter().enumerate().map(of_arm).collect();
        spawn_local(async move {
            match web_locks::try_acquire(&saved.name()).await {
                Some(_held) => {
                    let written = Cell::new(results.trials.len());
                    let save = || self.save_new_trials(&saved, &written);
                    select(stopped, self.run_trials(&runners, &results, &save).boxed_local()).await;
                    save();
                }
                None => spawn_local(self.show_saved(saved)),
            }
            self.results.notify();
            self.running.set(None);
        });
    }

    async fn run_trials(self, runners: &[Runner], before: &Results, save: &dyn Fn()) {
        let mut last_turn = BrowserClock.now();
        let at_once = untrack(|| self.form.with(|form| form.at_once)) as usize;
        let mut trials = runner::trials(runners, &before.batch, before.pending(), at_once);
        while let Some(outcome) = trials.next().await {
            let trial = match outcome {
                Ok(trial) => trial,
                Err(error) => return self.error.set(Some(error)),
            };
            if let Some(results) = self.results.write_untracked().as_mut() {
                results.add(trial);
            }
            if !before.batch.model.demo || BrowserClock.now().since(last_turn) > YIELD_EVERY {
                save();
                self.results.notify();
                BackgroundJob::yield_to_page().await;
                last_turn = BrowserClock.now();
            }
        }
    }

    /// Saves the trials after the first `written` in one write, since storage would fall far behind the demo model with
    /// one for each.
    fn save_new_trials(self, saved: &SavedBatch, written: &Cell<usize>) {
        if let Some(results) = self.results.read_untracked().as_ref() {
            let first = written.replace(results.trials.len());
            let lines = (first..results.trials.len()).map(|position| results_file::line(results, position));
            self.autosave.write(saved.name(), first + 1, lines.collect());
        }
    }

    /// Stops the running batch, which can be continued later.
    pub fn stop(self) {
        self.stop.set_value(None);
    }
}
