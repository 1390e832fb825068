//! The Trials page's form, and the batch that it is running.

use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::select;
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_core::base::time::{Clock, Timestamp};
use rebound_core::lab::questions;
use rebound_core::lab::questions::Question;
use rebound_core::lab::results::Results;
use rebound_core::lab::runner::{Halt, Runner};
use rebound_core::lab::trials::Batch;
use rebound_core::scenario::{Fault, FaultKind, Outage, Policy, Preset, Scenario, Trigger};
use rebound_core::trace::ModelSetup;
use rebound_worlds::sample::{Extras, world};
use rebound_worlds::shipped;

use super::Thread;
use super::connection::Connection;
use crate::browser::clock::BrowserClock;
use crate::browser::sandbox::FrameSandbox;

pub const BUILT_IN_SOURCE: &str = "the built-in set";
/// Simulated trials never wait, so they give the page a turn this often.
const TURN: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub struct Trials {
    pub form: RwSignal<TrialsForm>,
    pub results: RwSignal<Option<Results>>,
    /// Counts the batches that were started.
    pub batches: RwSignal<u32>,
    /// When the running batch began.
    pub started: RwSignal<Option<Timestamp>>,
    /// Why the last batch could not go on.
    pub halt: RwSignal<Option<Halt>>,
    /// The trial that is open as cards.
    pub inspected: Thread,
    stop: StoredValue<Option<oneshot::Sender<()>>>,
}

#[derive(Clone, PartialEq)]
pub struct TrialsForm {
    pub source: String,
    pub typed: String,
    pub questions: Vec<Question>,
    /// Empty for every question.
    pub group: String,
    pub presets: Vec<Preset>,
    /// Adds the Lab's own mix of defences as an arm.
    pub custom: bool,
    pub repeats: u32,
    pub faults: Faults,
    pub flaky_rate: f64,
    pub seed: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Faults {
    None,
    Flaky,
    FromLab,
}

impl Default for TrialsForm {
    fn default() -> Self {
        Self {
            source: BUILT_IN_SOURCE.into(),
            typed: String::new(),
            questions: questions::read(shipped::QUESTIONS).unwrap_or_default(),
            group: String::new(),
            presets: vec![Preset::Basic, Preset::Guarded],
            custom: false,
            repeats: 3,
            faults: Faults::None,
            flaky_rate: 0.3,
            seed: 1,
        }
    }
}

impl TrialsForm {
    pub fn batch(&self, lab: Scenario, model: ModelSetup) -> Batch {
        let presets = Preset::ALL.into_iter().filter(|preset| self.presets.contains(preset));
        let presets = presets.map(|preset| Policy { defences: preset.defences(), limits: lab.policy.limits });
        let custom = Some(lab.policy.clone()).filter(|policy| self.custom && policy.preset().is_none());
        let (faults, outage) = match self.faults {
            Faults::None => (Vec::new(), Outage::default()),
            Faults::Flaky => (vec![Fault::new(FaultKind::Flaky, Trigger::Rate(self.flaky_rate))], Outage::default()),
            Faults::FromLab => (lab.faults.clone(), lab.outage),
        };
        Batch {
            questions: self
                .questions
                .iter()
                .filter(|it| self.group.is_empty() || it.group == self.group)
                .cloned()
                .collect(),
            policies: presets.chain(custom).collect(),
            repeats: self.repeats as usize,
            base: Scenario { faults, outage, seed: self.seed, ..lab },
            model,
        }
    }
}

impl Trials {
    pub fn new() -> Self {
        let (form, results, batches, started, halt, stop) = Default::default();
        Self { form, results, batches, started, halt, inspected: Thread::new(), stop }
    }

    pub fn start(self, batch: Batch, connection: Connection) {
        let (stop, stopped) = oneshot::channel();
        self.stop.set_value(Some(stop));
        self.results.set(Some(Results::new(batch.clone())));
        self.halt.set(None);
        self.batches.update(|batches| *batches += 1);
        self.started.set(Some(BrowserClock.now()));
        let runner = Runner {
            world: world(&Extras::default()),
            sandbox: Rc::new(FrameSandbox),
            clock: Rc::new(BrowserClock),
            connect: connection.connect(&batch.model),
        };
        spawn_local(async move {
            select(stopped, self.run(&runner, &batch).boxed_local()).await;
            self.results.notify();
            self.started.set(None);
        });
    }

    async fn run(self, runner: &Runner, batch: &Batch) {
        let mut last_turn = BrowserClock.now();
        for slot in batch.slots() {
            let trial = match runner.trial(batch, slot).await {
                Ok(trial) => trial,
                Err(halt) => return self.halt.set(Some(halt)),
            };
            if let Some(results) = self.results.write_untracked().as_mut() {
                results.add(trial);
            }
            if BrowserClock.now().since(last_turn) > TURN {
                self.results.notify();
                BrowserClock.sleep(Duration::ZERO).await;
                last_turn = BrowserClock.now();
            }
        }
    }

    pub fn stop(self) {
        self.stop.set_value(None);
    }
}
