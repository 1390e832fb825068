//! Holds the proxy's conversations, and finds the one that each request belongs to.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use rebound_base::time::Clock;
use rebound_core::config::{Limits, Scenario, ToolCatalogue, ToolRules};
use rebound_llm::transport::{Response, Transport};

use crate::change_feed::ChangeFeed;
use crate::exchange::Exchange;
use crate::{ChatRequest, Session};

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
        scenario.policy.defences.retain(|defence| defence.about().works_in_proxy);
        // When to stop is for the agent to say.
        scenario.policy.limits.cap = *Limits::CAP.end();
        let feed = Rc::new(ChangeFeed { revision: 1.into(), changed: RefCell::default(), on_change });
        let (first_rules, (sessions, begun)) = (scenario.tools.clone(), Default::default());
        Rc::new(Self { scenario: scenario.into(), first_rules, sessions, feed, built_in, begun, clock })
    }

    /// Gives the response to an agent's request. Dropping the future or the body cancels what is under way upstream.
    pub async fn answer(&self, mut request: ChatRequest, upstream: &dyn Transport) -> Response {
        for tool in &mut request.tools {
            tool.metadata.outage_service = self.built_in.metadata(&tool.name).and_then(|it| it.outage_service.clone());
            self.scenario.borrow().apply_rules(tool);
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

    /// Gives a number that rises with every change.
    pub fn revision(&self) -> u64 {
        self.feed.revision.get()
    }

    /// Gives the conversations that have new events since this was last called.
    pub fn take_changed(&self) -> Vec<Rc<Session>> {
        self.feed.changed.take()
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
