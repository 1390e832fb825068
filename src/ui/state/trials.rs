//! The Trials page's form, and the batch that it is running.

use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_core::agent::{Absent, Agent, Job};
use rebound_core::base::time::{Clock, SimulatedClock, Timestamp};
use rebound_core::lab::questions;
use rebound_core::lab::questions::Question;
use rebound_core::lab::results::Results;
use rebound_core::lab::trials::{Batch, Slot, Trial};
use rebound_core::scenario::{Fault, FaultKind, Outage, Policy, Preset, Scenario, Trigger};
use rebound_core::trace::{Journal, ModelSetup, Origin};
use rebound_worlds::demo::DemoModel;
use rebound_worlds::sample::{Extras, world};
use rebound_worlds::shipped;

use super::connection::Connection;
use crate::browser::clock::BrowserClock;
use crate::browser::sandbox::FrameSandbox;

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
    stop: StoredValue<Option<oneshot::Sender<()>>>,
}

#[derive(Clone, PartialEq)]
pub struct TrialsForm {
    pub source: String,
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
            source: "the built-in set".into(),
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
        let (form, results, batches, started, stop) = Default::default();
        Self { form, results, batches, started, stop }
    }

    pub fn start(self, batch: Batch, connection: Connection) {
        let (stop, stopped) = oneshot::channel();
        self.stop.set_value(Some(stop));
        self.results.set(Some(Results::new(batch.clone())));
        self.batches.update(|batches| *batches += 1);
        self.started.set(Some(BrowserClock.now()));
        spawn_local(async move {
            let (stopped, mut last_turn, mut finished) = (stopped.map(drop).shared(), BrowserClock.now(), Vec::new());
            let show = |finished: &mut Vec<Trial>| {
                self.results
                    .update(|it| it.iter_mut().for_each(|it| finished.drain(..).for_each(|trial| it.add(trial))))
            };
            for slot in batch.slots() {
                let Some(trial) = run(&batch, slot, connection, stopped.clone()).await else { break };
                finished.push(trial);
                if BrowserClock.now().since(last_turn) > TURN {
                    show(&mut finished);
                    BrowserClock.sleep(Duration::ZERO).await;
                    last_turn = BrowserClock.now();
                }
            }
            show(&mut finished);
            self.started.set(None);
        });
    }

    pub fn stop(self) {
        self.stop.set_value(None);
    }
}

/// In a conversation of its own, with sample data and no memory. `None` if it was stopped.
async fn run(
    batch: &Batch,
    slot: Slot,
    connection: Connection,
    stopped: impl Future<Output = ()> + 'static,
) -> Option<Trial> {
    let job = Job { scenario: batch.scenario(slot)?, model: batch.model.clone(), origin: Origin::Asked };
    // With nothing real to wait for, the demo model's pauses and the backoffs need not take real time.
    let simulated = (batch.model.demo && batch.base.own_tools.is_empty())
        .then(|| Rc::new(SimulatedClock::starting_at(BrowserClock.now())));
    let (world, sandbox) = (world(&Extras::default()), Rc::new(FrameSandbox));
    let agent = match &simulated {
        Some(clock) => Agent {
            transport: Rc::new(DemoModel { clock: clock.clone() }),
            clock: clock.clone(),
            user: Rc::new(Absent),
            world,
            sandbox,
        },
        None => Agent {
            transport: connection.transport(&batch.model),
            clock: Rc::new(BrowserClock),
            user: Rc::new(Absent),
            world,
            sandbox,
        },
    };
    let journal = Journal::new(Rc::default(), agent.clock.clone(), Rc::new(()));
    let work = agent.run(job, &journal, stopped.boxed_local()).boxed_local();
    match &simulated {
        Some(clock) => clock.drive(work).await,
        None => work.await,
    }
    batch.grade(slot, journal.conversation().runs().first()?.clone())
}
