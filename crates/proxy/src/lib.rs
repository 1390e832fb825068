//! Between another agent and its model server: records its conversations, stages faults, and defends it.
//!
//! It only ever sees messages. The agent runs its own tools, and decides when to ask again.

mod api_keys;
mod chat_request;
pub mod control_api;
mod defend;
mod exchange;
mod response;
mod session;
mod tool_results;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

pub use chat_request::ChatRequest;
use exchange::Exchange;
use rebound_base::time::Clock;
use rebound_core::config::{Defence, Policy, Scenario, ToolCatalogue, ToolRules};
use rebound_llm::transport::{Response, Transport};
pub use response::refusal;
pub use session::Session;

/// In memory. The oldest that are idle make room.
pub const MAX_CONVERSATIONS: usize = 200;
pub const MAX_KEPT_MB: usize = 64;

/// Those that need no tool of their own, and no knowledge of what a tool does.
const DEFENCES: [Defence; 10] = [
    Defence::ReturnErrors,
    Defence::HelpfulErrors,
    Defence::CoerceTypes,
    Defence::Retry,
    Defence::RepairNearMisses,
    Defence::CheckReplies,
    Defence::CheckAnswer,
    Defence::Digest,
    Defence::CheckSources,
    Defence::AskForCall,
];

pub struct Proxy {
    /// Each run takes it as it is when the run begins.
    pub scenario: RefCell<Scenario>,
    /// What its scenario said about the agent's tools, before any page steered it.
    first_rules: BTreeMap<String, ToolRules>,
    /// Rises with every change.
    pub revision: Cell<u64>,
    /// The one that was last asked comes last.
    sessions: RefCell<Vec<Rc<Session>>>,
    changed: RefCell<Vec<Rc<Session>>>,
    begun: Cell<u64>,
    clock: Rc<dyn Clock>,
    built_in: Rc<dyn ToolCatalogue>,
    on_change: Box<dyn Fn()>,
}

impl Proxy {
    /// Of the scenario's policy, it keeps the defences that a proxy can have. `on_change` must return at once.
    pub fn new(
        mut scenario: Scenario,
        clock: Rc<dyn Clock>,
        built_in: Rc<dyn ToolCatalogue>,
        on_change: Box<dyn Fn()>,
    ) -> Rc<Self> {
        scenario.policy.defences.retain(|defence| DEFENCES.contains(defence));
        // When to stop is for the agent to say.
        scenario.policy.limits.cap = *Policy::CAP.end();
        let (sessions, changed, begun) = Default::default();
        Rc::new(Self {
            first_rules: scenario.tools.clone(),
            scenario: scenario.into(),
            revision: 1.into(),
            sessions,
            changed,
            begun,
            clock,
            built_in,
            on_change,
        })
    }

    /// Dropping the future or the body cancels what is under way upstream.
    pub async fn answer(self: &Rc<Self>, asked: ChatRequest, upstream: &dyn Transport) -> Response {
        let exchange = Exchange::begin(self.clone(), self.session_for(&asked), asked);
        if !exchange.delay.is_zero() {
            self.clock.sleep(exchange.delay).await;
        }
        if exchange.run().is_some_and(|run| !run.policy().defences.is_empty()) {
            exchange.defend(upstream).await
        } else {
            exchange.relay(upstream).await
        }
    }

    /// The conversation that the request goes on with, or else a new one.
    fn session_for(&self, asked: &ChatRequest) -> Rc<Session> {
        let mut sessions = self.sessions.borrow_mut();
        let fits = sessions.iter().enumerate().filter_map(|(position, session)| Some((session.fit(asked)?, position)));
        let session = match fits.max() {
            Some((_, position)) => sessions.remove(position),
            None => {
                self.begun.set(self.begun.get() + 1);
                Rc::new(Session::new(self.begun.get(), self.clock.clone()))
            }
        };
        let is_full = |kept: &[Rc<Session>]| {
            kept.len() >= MAX_CONVERSATIONS || kept.iter().map(|it| it.bytes()).sum::<usize>() > MAX_KEPT_MB << 20
        };
        while is_full(&sessions) {
            let finished = sessions.iter().position(|it| it.conversation().open_run().is_none());
            let Some(oldest) = finished.or_else(|| sessions.iter().position(|it| it.idle_since.get().is_some())) else {
                break;
            };
            self.close(&sessions.remove(oldest));
        }
        sessions.push(session.clone());
        session
    }

    /// Ends the runs whose agent has not come back. With `all`, it waits for none.
    pub fn close_abandoned(&self, all: bool) {
        let now = self.clock.now();
        self.sessions.borrow().iter().filter(|it| all || it.is_abandoned(now)).for_each(|session| self.close(session));
    }

    fn close(&self, session: &Rc<Session>) {
        if session.conversation().open_run().is_some() {
            session.close_run();
            self.note(session);
        }
    }

    fn note(&self, session: &Rc<Session>) {
        let mut changed = self.changed.borrow_mut();
        if !changed.iter().any(|known| Rc::ptr_eq(known, session)) {
            changed.push(session.clone());
        }
        self.announce();
    }

    fn announce(&self) {
        self.revision.set(self.revision.get() + 1);
        (self.on_change)();
    }

    /// Those with new events since this was last called.
    pub fn take_changed(&self) -> Vec<Rc<Session>> {
        self.changed.take()
    }
}
