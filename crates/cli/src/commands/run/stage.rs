//! This holds both sides of the run that is under way: a new model proxy, and a new relay for each MCP server.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;
use rebound_core::config::{Fault, Limits, Scenario};
use rebound_core::defences::Defence;
use rebound_core::faults::Layer;
use rebound_core::tools::ToolRegistry;
use rebound_core::trace::Conversation;
use rebound_proxy::Proxy;
use rebound_proxy::agent_run::joined_trace;
use rebound_proxy::relay::Relay;
use tempfile::TempDir;

use crate::clock::SystemClock;
use crate::mcp::run_link::RelaySettings;
use crate::mcp::write_files::WriteFiles;

/// The stage of the run that is under way, if one is.
pub type Current = Rc<RefCell<Option<Rc<Stage>>>>;

/// The defences that a run has on each side.
#[derive(Clone, Default)]
pub struct Defences {
    /// These stand before the model.
    pub model_side: BTreeSet<Defence>,
    /// These stand before the tools. With `None`, each `rebound mcp` keeps its own.
    pub tool_side: Option<BTreeSet<Defence>>,
}

/// All that stands around the agent for one run. Nothing in it carries over to the next.
pub struct Stage {
    /// This is the model's side.
    pub proxy: Rc<Proxy>,
    /// These are the faults that a `rebound mcp` was told to stage by its own flags.
    pub relays_faults: RefCell<Vec<Fault>>,
    scenario: Scenario,
    tool_side: Option<BTreeSet<Defence>>,
    relays: RefCell<HashMap<String, Rc<Relay>>>,
    /// A run has its own record of writes, so that a staged doubt never holds back a real write.
    writes: TempDir,
}

impl Stage {
    /// Sets the stage for a run under this scenario.
    pub fn new(scenario: Scenario, Defences { model_side, tool_side }: Defences) -> Result<Self> {
        let mut for_the_model = scenario.clone();
        for_the_model.policy.defences =
            model_side.into_iter().filter(|defence| defence.about().works_in_proxy).collect();
        let proxy = Proxy::new(for_the_model, Rc::new(SystemClock), Rc::new(ToolRegistry::default()), Box::new(|| {}));
        let (relays, relays_faults) = Default::default();
        Ok(Self { proxy, relays_faults, scenario, tool_side, relays, writes: TempDir::new()? })
    }

    /// Gives the relay for a server, which is the same however often the agent starts that server.
    pub fn relay(&self, RelaySettings { identity, label, scenario: own }: RelaySettings) -> Rc<Relay> {
        let record = Rc::new(WriteFiles::new(self.writes.path(), &identity));
        let new = || {
            let mut scenario = self.scenario.clone();
            scenario.faults.retain(|fault| fault.kind.layer() == Layer::Tool);
            scenario.faults.extend(own.faults.clone());
            self.relays_faults.borrow_mut().extend(own.faults);
            scenario.tools = own.tools.into_iter().chain(scenario.tools).collect();
            scenario.policy.defences = self.tool_side.clone().unwrap_or(own.policy.defences);
            if scenario.policy.limits == Limits::default() {
                scenario.policy.limits = own.policy.limits;
            }
            Rc::new(Relay::new(&label, scenario, Rc::new(SystemClock), record, Some(self.proxy.tool_side.clone())))
        };
        self.relays.borrow_mut().entry(identity).or_insert_with(new).clone()
    }

    /// Whether any `rebound mcp` has joined, and whether all that have are defended.
    pub fn relays_are_defended(&self) -> Option<bool> {
        let relays = self.relays.borrow();
        (!relays.is_empty()).then(|| relays.values().all(|relay| relay.is_defended()))
    }

    /// Gives a number that rises with every change on either side.
    pub fn revision(&self) -> u64 {
        self.proxy.revision() + self.proxy.tool_side.revision()
    }

    /// Gives the trace of both sides so far.
    pub fn trace(&self) -> Conversation {
        joined_trace(&self.proxy.conversations(), &self.proxy.tool_side, &self.proxy.scenario.borrow())
    }
}
