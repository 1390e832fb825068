//! Keeps what relays have seen during one run of an agent, for `rebound run` to join with the model's side.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rebound_base::time::Timestamp;
use rebound_core::config::ToolSpec;
use rebound_core::faults::FaultKind;
use rebound_core::trace::{Call, ToolSide};
use rebound_llm::Invocation;

/// The tools and calls of all the servers that one agent uses.
#[derive(Default)]
pub struct CallLog {
    tools: RefCell<Vec<ToolSpec>>,
    calls: RefCell<Vec<Rc<RefCell<RelayedCall>>>>,
    revision: Cell<u64>,
}

/// One call of a client's, as far as it has come.
#[derive(Clone, Debug, Default)]
pub struct RelayedCall {
    /// The call as the client sent it.
    pub asked: Invocation,
    /// When it arrived.
    pub started: Timestamp,
    /// What reached the server.
    pub tool_side: ToolSide,
    /// The idempotency key with which it was sent, if its tool takes one.
    pub key: Option<String>,
    /// The staged faults that have struck it.
    pub injected: Vec<FaultKind>,
    /// What the tool really gave, if a staged fault spoiled it.
    pub true_output: Option<String>,
    /// The call as the relay finished it, with its attempts and its result.
    pub finished: Option<Call>,
}

impl CallLog {
    pub(super) fn add_tools<'a>(&self, specs: impl Iterator<Item = &'a ToolSpec>) {
        let mut tools = self.tools.borrow_mut();
        for spec in specs {
            tools.retain(|known| known.name != spec.name);
            tools.push(spec.clone());
        }
    }

    pub(super) fn add_call(&self, call: &Rc<RefCell<RelayedCall>>) {
        self.calls.borrow_mut().push(call.clone());
        self.note_change();
    }

    pub(super) fn note_change(&self) {
        self.revision.update(|revision| revision + 1);
    }

    /// Gives a number that rises whenever a call begins or ends.
    pub fn revision(&self) -> u64 {
        self.revision.get()
    }

    /// Whether a call is at its server, and its relay still waits for the reply.
    pub fn awaits_a_reply(&self) -> bool {
        let is_at_its_server = |call: &RelayedCall| call.finished.is_none() && call.tool_side.unknown_outcomes() > 0;
        self.calls.borrow().iter().any(|call| Rc::strong_count(call) > 1 && is_at_its_server(&call.borrow()))
    }

    /// Lists every tool that a relay has offered.
    pub fn tools(&self) -> Vec<ToolSpec> {
        self.tools.borrow().clone()
    }

    /// Finds the relayed tool that a model knows by this name.
    pub fn tool(&self, models_name: &str) -> Option<ToolSpec> {
        let tools = self.tools.borrow();
        tools.iter().filter(|tool| is_known_as(&tool.name, models_name)).max_by_key(|tool| tool.name.len()).cloned()
    }

    /// Lists the calls so far, oldest first.
    pub fn calls(&self) -> Vec<RelayedCall> {
        self.calls.borrow().iter().map(|call| call.borrow().clone()).collect()
    }
}

/// Whether a model's name for a tool stands for this name on a server. Frameworks put the server's name in front, as in
/// `mcp__shop__refund`, and replace the signs that a model cannot write.
pub fn is_known_as(servers_name: &str, models_name: &str) -> bool {
    let plain = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "_");
    plain(models_name)
        .strip_suffix(&plain(servers_name))
        .is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('_'))
}
