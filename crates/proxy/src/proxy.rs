//! Holds the proxy's conversations, and finds the one that each request belongs to.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use rebound_base::text::{clip, list};
use rebound_base::time::Clock;
use rebound_core::config::{Limits, Scenario, ToolCatalogue, ToolRules};
use rebound_core::defences::Defence;
use rebound_core::faults::Layer;
use rebound_core::trace::Conversation;
use rebound_llm::transport::{Response, Transport};

use crate::change_feed::ChangeFeed;
use crate::exchange::Exchange;
use crate::relay::CallLog;
use crate::{ChatRequest, Notices, Session};

/// The most conversations that are kept in memory. The oldest whose runs have ended make room.
pub const MAX_CONVERSATIONS: usize = 200;
/// The most that are kept while all of them wait for their agent's results.
const MAX_OPEN_CONVERSATIONS: usize = 5000;
/// The most megabytes that their last requests may take together.
pub const MAX_KEPT_MB: usize = 64;

/// The model proxy, without its HTTP server.
pub struct Proxy {
    /// What is staged and defended. Each run takes it as it is when the run begins.
    pub scenario: RefCell<Scenario>,
    /// What the user must be told at once.
    pub notices: Notices,
    /// What relays have seen of the same agent. Their tools meet their faults there, and not here.
    pub tool_side: Rc<CallLog>,
    /// What the scenario said about the agent's tools, before any page changed it.
    pub(crate) first_rules: BTreeMap<String, ToolRules>,
    /// The conversations, of which the one that was last asked comes last.
    pub(crate) sessions: RefCell<Vec<Rc<Session>>>,
    pub(crate) feed: Rc<ChangeFeed<Session>>,
    pub(crate) built_in: Rc<dyn ToolCatalogue>,
    begun: Cell<u64>,
    clock: Rc<dyn Clock>,
}

impl Proxy {
    /// Makes a proxy with those of the scenario's defences that a proxy can have. `on_change` must return at once.
    pub fn new(
        mut scenario: Scenario,
        clock: Rc<dyn Clock>,
        built_in: Rc<dyn ToolCatalogue>,
        on_change: Box<dyn Fn()>,
    ) -> Rc<Self> {
        let (notices, defences) = (Notices::default(), &mut scenario.policy.defences);
        let idle: Vec<&str> = defences.extract_if(.., |it| !it.about().works_in_proxy).map(Defence::name).collect();
        if !idle.is_empty() {
            notices
                .add(format!("These defences cannot act in the model proxy, which never runs a tool: {}.", list(idle)));
        }
        // When to stop is for the agent to say.
        scenario.policy.limits.cap = *Limits::CAP.end();
        let feed = Rc::new(ChangeFeed { revision: 1.into(), changed: RefCell::default(), on_change });
        let (first_rules, (tool_side, sessions, begun)) = (scenario.tools.clone(), Default::default());
        Rc::new(Self {
            scenario: scenario.into(),
            notices,
            tool_side,
            first_rules,
            sessions,
            feed,
            built_in,
            begun,
            clock,
        })
    }

    /// Gives the response to an agent's request. Dropping the future or the body cancels what is under way upstream.
    pub async fn answer(&self, request: ChatRequest, upstream: &dyn Transport) -> Response {
        let mut request = self.with_earlier_turns(request);
        self.note_idle_defences(&request);
        for tool in &mut request.tools {
            tool.metadata.outage_service = self.built_in.metadata(&tool.name).and_then(|it| it.outage_service.clone());
            self.scenario.borrow().apply_rules(tool);
            self.tool_side.tool(&tool.name).into_iter().for_each(|relayed| tool.metadata = relayed.metadata);
        }
        let exchange = Exchange::begin(self.session_for(&request), request, self.clock.clone());
        let delay = exchange.session.record_request(&exchange.request, &self.scenario.borrow());
        if !delay.is_zero() {
            self.clock.sleep(delay).await;
        }
        let is_undefended = exchange.run().is_none_or(|run| run.policy().defences.is_empty());
        match exchange.session.injector().filter(|it| !(is_undefended && it.spares_next_request())) {
            Some(injector) => exchange.run_loop(upstream, &injector).await,
            None => exchange.pass_through(upstream).await,
        }
    }

    /// Notes that a request which may be for a model was passed on without being read. `cause` follows "A request to PATH".
    pub fn note_unread(&self, path: &str, cause: &str) {
        self.notices.count_unread();
        let path = clip(path, 60);
        self.note(format!(
            "A request to {path} {cause}, so it was passed on as it is. It meets no faults, and is not recorded."
        ));
    }

    /// Adds a notice for the user, unless it is there already.
    pub fn note(&self, text: String) {
        if self.notices.add(text) {
            self.feed.announce();
        }
    }

    fn note_idle_defences(&self, request: &ChatRequest) {
        let scenario = self.scenario.borrow();
        let ruled_out = scenario.policy.defences.iter().filter_map(|it| Some((it.name(), request.rules_out(*it)?)));
        let (names, causes): (Vec<_>, Vec<_>) = ruled_out.unzip();
        if let Some(cause) = causes.first() {
            self.note(format!("These defences cannot act where {cause}: {}.", list(names)));
        }
        if request.is_partial && scenario.faults.iter().any(|fault| fault.kind.layer() == Layer::Model) {
            self.note(
                "The model's faults cannot be staged where the server holds turns that the proxy cannot send again."
                    .into(),
            );
        }
    }

    /// Adds the earlier turns to a request that only refers to them, as far as the proxy has seen them.
    fn with_earlier_turns(&self, request: ChatRequest) -> ChatRequest {
        if request.reference.is_none() {
            return request;
        }
        let completed = self.sessions.borrow().iter().rev().find_map(|session| session.completed(&request));
        completed.unwrap_or(ChatRequest { is_partial: true, ..request })
    }

    /// Gives a number that rises with every change.
    pub fn revision(&self) -> u64 {
        self.feed.revision.get()
    }

    /// Gives the conversations that have new events since this was last called.
    pub fn take_changed(&self) -> Vec<Rc<Session>> {
        self.feed.changed.take()
    }

    /// Gives the trace of each conversation, in the order in which they began.
    pub fn conversations(&self) -> Vec<Conversation> {
        let mut sessions = self.sessions.borrow().clone();
        sessions.sort_by_key(|session| session.number);
        sessions.iter().map(|session| session.conversation().clone()).collect()
    }

    /// Ends the runs whose agent has not come back. With `all`, it waits for none.
    pub fn close_abandoned(&self, all: bool) {
        let now = self.clock.now();
        self.sessions.borrow().iter().filter(|it| all || it.is_abandoned(now)).for_each(|session| session.close_run());
    }

    /// Gives the conversation that the request goes on with, or else a new one.
    fn session_for(&self, request: &ChatRequest) -> Rc<Session> {
        let mut sessions = self.sessions.borrow_mut();
        let fits =
            sessions.iter().enumerate().filter_map(|(position, session)| Some((session.fit(request)?, position)));
        let session = match fits.max() {
            Some((_, position)) => sessions.remove(position),
            None => {
                self.begun.set(self.begun.get() + 1);
                Session::new(self.begun.get(), self.clock.clone(), &self.feed)
            }
        };
        let bytes = |kept: &[Rc<Session>]| kept.iter().map(|it| it.bytes()).sum::<usize>();
        while sessions.len() >= MAX_CONVERSATIONS || bytes(&sessions) > MAX_KEPT_MB << 20 {
            let finished = sessions.iter().position(|it| it.conversation().open_run().is_none());
            // An agent that is still running its tools will come back, so its run is only given up to save memory.
            let is_overfull = sessions.len() >= MAX_OPEN_CONVERSATIONS || bytes(&sessions) > MAX_KEPT_MB << 20;
            let waiting = || sessions.iter().position(|it| it.idle_since.get().is_some()).filter(|_| is_overfull);
            let Some(oldest) = finished.or_else(waiting) else { break };
            sessions.remove(oldest).close_run();
        }
        sessions.push(session.clone());
        session
    }
}
