//! Starts runs in any pane, and gives each the tools, memory and servers that it may use.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use leptos::prelude::*;
use rebound_base::text::clip;
use rebound_core::agent::RunRequest;
use rebound_core::config::Outage;
use rebound_core::pipeline::Unattended;
use rebound_core::tools::mcp::{McpServer, Trust};
use rebound_core::trace::{Conversation, Failure, Outcome, RunStart};
use rebound_core::wording::no_answer::explain;
use rebound_core::wording::summary;
use rebound_demo::memory::{Memory, MemoryStore};
use rebound_demo::sample::live::Services;
use rebound_demo::sample::{Extras, world};
use rebound_eval::trials::runner::{Connect, Runner};
use rebound_llm::{ModelErrorKind, ModelSetup};

use super::Pane;
use super::live_run::{RunContext, RunTask};
use crate::features::lab::RunSetup;
use crate::features::links::ScenarioLink;
use crate::features::model_server::Connection;
use crate::features::notices::Notices;
use crate::platform::clock::BrowserClock;
use crate::platform::fetch::Fetch;
use crate::platform::intl;
use crate::platform::sandbox::FrameSandbox;

/// Starts runs for the chat, and for the features that run a scenario again.
pub struct Launcher {
    connection: &'static Connection,
    setup: &'static RunSetup,
    notices: Notices,
    services: StoredValue<Rc<Services>, LocalStorage>,
}

/// The surroundings of a run outside the chat: what it starts with, and who follows it.
pub struct DetachedRun {
    /// The run's own copy of the memory, or `None` if it has no memory tools.
    pub memory: Option<Memory>,
    /// Whether it uses live data, provided that the user's switch is on.
    pub live_data: bool,
    /// The labels of the connected servers that it may use.
    pub servers: Vec<String>,
    /// The callback that gets the conversation after each event.
    pub on_event: Box<dyn Fn(&Conversation)>,
}

impl DetachedRun {
    /// Gives the surroundings that an earlier run began in.
    pub fn like_run(start: &RunStart) -> Self {
        Self {
            memory: start.memory.clone().map(|entries| Memory { entries }),
            live_data: start.live_data,
            servers: start.tools.iter().filter_map(|tool| tool.metadata.server.clone()).collect(),
            on_event: Box::new(|_| ()),
        }
    }
}

/// Makes a runner for trials, which have sample data, these servers, and nobody to ask.
pub fn unattended_runner(connect: Connect, servers: Vec<McpServer>) -> Runner {
    Runner {
        world: world(&Extras { servers, ..Extras::default() }),
        sandbox: Rc::new(FrameSandbox),
        clock: Rc::new(BrowserClock),
        connect,
        user: Rc::new(Unattended),
    }
}

impl Launcher {
    /// Makes the launcher, with the live-data services that all its runs share.
    pub fn new(connection: &'static Connection, setup: &'static RunSetup, notices: Notices) -> Self {
        let services =
            Services::new(Rc::new(BrowserClock), intl::utc_offset, &|origin| Rc::new(Fetch { base: origin.into() }));
        Self { connection, setup, notices, services: StoredValue::new_local(Rc::new(services)) }
    }

    /// Starts a run with the user's own memory, which follows the outage switch as it is flipped. `save` is called
    /// after every event.
    pub fn run_in_chat(&'static self, pane: Pane, request: RunRequest, live_data: bool, save: Box<dyn Fn()>) {
        let (setup, rate) = (self.setup, request.scenario.outage.rate);
        let learns = setup.learns(&request.scenario);
        let has_memory = setup.settings.with(|settings| settings.memory);
        let memory = has_memory.then(|| setup.memory_for_a_run());
        // The user may turn to a conversation with another set-up while this run goes on.
        let (lab, link) = (setup.lab_in_use(), self.link_in_use());
        let context = RunContext {
            connection: self.connection,
            extras: Extras { servers: setup.servers_for_a_run(), ..self.extras(live_data, memory) },
            outage: Some(Box::new(move || Outage { on: untrack(|| lab.get().scenario.outage.on), rate })),
            on_event: Box::new(move |conversation| {
                save();
                link.inspect(|link| link.include(conversation));
                if learns && conversation.open_run().is_none() {
                    setup.tool_notes.update(|tool_notes| tool_notes.learn(conversation.runs()));
                }
                self.report(conversation);
            }),
        };
        pane.start(RunTask::Ask(Box::new(request)), context);
    }

    /// Gives the open link, if it applies to the conversation in the chat.
    pub fn link_in_use(&self) -> Option<ScenarioLink> {
        self.setup.link_lab.with_untracked(Option::is_some).then_some(self.setup.link)
    }

    /// Starts a run outside the chat. Nothing that it does reaches the user's memory or history.
    pub fn run_detached(&'static self, pane: Pane, mut request: RunRequest, detached: DetachedRun) {
        request.scenario.own_tools.retain(|tool| self.setup.tool_store.is_trusted(tool));
        pane.start(RunTask::Ask(Box::new(request)), self.detached_context(detached));
    }

    /// Goes on with the run that is open in `pane`, in the surroundings that it began in.
    pub fn resume(&'static self, pane: Pane, save: Box<dyn Fn()>) {
        let Some(run) = pane.last_run() else { return };
        let detached = DetachedRun { on_event: Box::new(move |_| save()), ..DetachedRun::like_run(&run.start) };
        pane.start(RunTask::Resume(run.start.model.clone()), self.detached_context(detached));
    }

    /// Makes a runner that can run this run again many times, with nobody watching.
    pub fn runner_for(&self, start: &RunStart) -> Runner {
        Runner {
            world: world(&self.detached_extras(&DetachedRun::like_run(start))),
            ..unattended_runner(self.connection.connect(&start.model), Vec::new())
        }
    }

    /// Gives the conversation, ready for its last run to be taken up again, or says why that cannot be done.
    pub fn prepare_rerun(&self, conversation: &Conversation) -> Result<Conversation, &'static str> {
        let start = &conversation.runs().last().ok_or("there is no run")?.start;
        if !start.scenario.own_tools.iter().all(|tool| self.setup.tool_store.is_trusted(tool)) {
            return Err("its tools have code that you have not allowed yet");
        }
        let is_its_model = |it: &ModelSetup| {
            (&it.name, it.demo, it.wire_format) == (&start.model.name, start.model.demo, start.model.wire_format)
        };
        if self.connection.models().iter().any(is_its_model) {
            return Ok(conversation.clone());
        }
        let model = self.connection.model().ok_or("no model is connected")?;
        Ok(conversation.restarted(|start| {
            start.notes.push(format!("The copied part is by {}, which is not here.", start.model.label()));
            start.model = model;
        }))
    }

    fn detached_context(&'static self, detached: DetachedRun) -> RunContext {
        RunContext {
            connection: self.connection,
            extras: self.detached_extras(&detached),
            outage: None,
            on_event: Box::new(move |conversation| {
                (detached.on_event)(conversation);
                self.report(conversation);
            }),
        }
    }

    fn detached_extras(&self, DetachedRun { memory, live_data, servers, .. }: &DetachedRun) -> Extras {
        // Nobody should find that a rerun has really acted again, so every such tool asks.
        let wary = |server| McpServer { trust: Trust::Only(Vec::new()), ..server };
        let connected = self.setup.servers_for_a_run().into_iter();
        let servers = connected.filter(|server| servers.contains(&server.label)).map(wary).collect();
        let memory = memory.clone().map(|memory| Rc::new(RefCell::new(memory)) as Rc<dyn MemoryStore>);
        Extras { servers, ..self.extras(*live_data, memory) }
    }

    /// Gathers a run's live data and memory. Live data is only ever used while the user's own switch is on.
    fn extras(&self, live_data: bool, memory: Option<Rc<dyn MemoryStore>>) -> Extras {
        let live =
            (live_data && self.setup.settings.with(|settings| settings.live_data)).then(|| self.services.get_value());
        Extras { live, memory, servers: Vec::new() }
    }

    /// Tells screen readers how a run ends, though nothing of its stream, and checks the connection again if the model
    /// was out of reach.
    fn report(&self, conversation: &Conversation) {
        let Some(run) = conversation.runs().last() else { return };
        let announcement = self.notices.announcement;
        let announce = move |message: String| {
            if announcement.with_untracked(|announcement| *announcement != message) {
                announcement.set(message);
            }
        };
        match (run.answer(), explain(run)) {
            (Some(answer), _) => {
                // Tracing the answer's values takes a while, so it gets a task of its own.
                let runs = conversation.runs().to_vec();
                let message = move || format!("Answer: {}. {}.", clip(&answer, 600), summary::basis(&runs));
                set_timeout(move || announce(message()), Duration::ZERO);
            }
            (_, Some(explanation)) => announce(explanation.what_happened),
            _ if run.calls().any(|call| call.awaits.is_some()) => announce("A call waits for your decision.".into()),
            _ => announce(String::new()),
        }
        if let Some(Outcome::Failed(Failure::Request(error))) = &run.outcome
            && matches!(error.kind, ModelErrorKind::Unreachable | ModelErrorKind::ModelMissing)
        {
            self.connection.recheck();
        }
    }
}
