//! Starts runs, whichever thread they are for.

use std::cell::RefCell;
use std::rc::Rc;

use leptos::prelude::*;
use rebound_core::agent::Job;
use rebound_core::base::text::clip;
use rebound_core::report::ending::explain;
use rebound_core::report::summary;
use rebound_core::scenario::Outage;
use rebound_core::tools::mcp::{McpServer, Trust};
use rebound_core::trace::{Conversation, Ending, Failure, ModelErrorKind};
use rebound_worlds::memory::{Memory, MemoryStore};
use rebound_worlds::sample::Extras;
use rebound_worlds::sample::live::Services;

use super::live_run::Hookup;
use super::{Connection, Notices, Setup, Thread};
use crate::browser::clock::BrowserClock;
use crate::browser::fetch::Fetch;
use crate::browser::intl;

pub struct Launcher {
    connection: &'static Connection,
    setup: &'static Setup,
    notices: Notices,
    services: StoredValue<Rc<Services>, LocalStorage>,
}

/// What a run outside the chat starts with, and who follows it.
pub struct Aside {
    pub memory: Option<Memory>,
    pub live_data: bool,
    /// Those of the connected servers that it may use.
    pub servers: Vec<String>,
    pub on_event: Box<dyn Fn(&Conversation)>,
}

impl Launcher {
    pub fn new(connection: &'static Connection, setup: &'static Setup, notices: Notices) -> Self {
        let services =
            Services::new(Rc::new(BrowserClock), intl::utc_offset, &|origin| Rc::new(Fetch { base: origin.into() }));
        Self { connection, setup, notices, services: StoredValue::new_local(Rc::new(services)) }
    }

    /// With the user's own memory, and the outage switch as it is flipped. `save` follows every event.
    pub fn run_in_chat(&'static self, thread: Thread, job: Job, live_data: bool, save: Box<dyn Fn()>) {
        let (setup, rate) = (self.setup, job.scenario.outage.rate);
        let has_memory = setup.settings.with(|settings| settings.memory);
        let memory = has_memory.then(|| Rc::new(setup.memory) as Rc<dyn MemoryStore>);
        let hookup = Hookup {
            connection: self.connection,
            extras: Extras { servers: setup.servers_for_a_run(), ..self.extras(live_data, memory) },
            outage: Some(Box::new(move || Outage { on: untrack(|| setup.lab(|lab| lab.scenario.outage.on)), rate })),
            on_event: Box::new(move |conversation| {
                save();
                self.report(conversation);
            }),
        };
        thread.start(job, hookup);
    }

    /// Outside the chat. Nothing that it does reaches the user's memory or history.
    pub fn run_aside(
        &'static self,
        thread: Thread,
        mut job: Job,
        Aside { memory, live_data, servers, on_event }: Aside,
    ) {
        // Nobody should find that a rerun has really acted again, so every such tool asks.
        let wary = |server| McpServer { trust: Trust::Only(Vec::new()), ..server };
        let connected = self.setup.servers_for_a_run().into_iter();
        let servers = connected.filter(|server| servers.contains(&server.label)).map(wary).collect();
        job.scenario.own_tools.retain(|tool| self.setup.shelf.is_trusted(tool));
        let memory = memory.map(|memory| Rc::new(RefCell::new(memory)) as Rc<dyn MemoryStore>);
        let hookup = Hookup {
            connection: self.connection,
            extras: Extras { servers, ..self.extras(live_data, memory) },
            outage: None,
            on_event: Box::new(move |conversation| {
                on_event(conversation);
                self.report(conversation);
            }),
        };
        thread.start(job, hookup);
    }

    /// Live data is only ever used while the user's own switch is on.
    fn extras(&self, live_data: bool, memory: Option<Rc<dyn MemoryStore>>) -> Extras {
        let live =
            (live_data && self.setup.settings.with(|settings| settings.live_data)).then(|| self.services.get_value());
        Extras { live, memory, servers: Vec::new() }
    }

    /// A screen reader hears how a run ends, and nothing of its stream.
    fn report(&self, conversation: &Conversation) {
        let Some(run) = conversation.runs().last() else { return };
        let said = match (run.answer(), explain(run)) {
            (Some(answer), _) => format!("Answer: {}. {}.", clip(&answer, 600), summary::basis(conversation.runs())),
            (_, Some(explanation)) => explanation.what_happened,
            _ if run.calls().any(|call| call.awaits.is_some()) => "A call waits for your decision.".into(),
            _ => String::new(),
        };
        if self.notices.spoken.with_untracked(|spoken| *spoken != said) {
            self.notices.spoken.set(said);
        }
        if let Some(Ending::Failed(Failure::Request(error))) = &run.ending
            && matches!(error.kind, ModelErrorKind::Unreachable | ModelErrorKind::ModelMissing)
        {
            self.connection.recheck();
        }
    }
}
