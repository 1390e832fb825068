//! Holds one conversation of an agent: which requests belong to it, and its trace.

use std::cell::{Cell, Ref, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use rebound_base::time::{Clock, Timestamp};
use rebound_core::faults::Injector;
use rebound_core::trace::{CallResult, Conversation, Event, Failure, Journal, Outcome, RejectionReason};
use rebound_core::verdict::Verdict;
use rebound_eval::import::Turn;
use rebound_llm::wire::server_history::ServerHistory;
use rebound_llm::{ModelError, ModelErrorKind, Reply};

use crate::change_feed::{ChangeFeed, Reporter};
use crate::{ChatRequest, chat_request};

/// How long an agent gets to ask again after a failure. OpenAI's clients wait 8 seconds at most, unless told to wait longer.
const WAIT_FOR_A_RETRY: Duration = Duration::from_secs(10);
const WAIT_FOR_RESULTS: Duration = Duration::from_secs(600);

/// One conversation that the proxy has seen.
pub struct Session {
    /// Its number, counted from 1.
    pub number: u64,
    /// How many of its events have been saved, for whoever saves them.
    pub saved: Cell<usize>,
    /// How many of its ended runs have been reported, for whoever reports them.
    pub reported: Cell<usize>,
    pub(super) journal: Journal,
    /// When its last request ended, or `None` while one is under way.
    pub(super) idle_since: Cell<Option<Timestamp>>,
    pub(super) verdict: Cell<Option<Verdict>>,
    pub(super) state: RefCell<SessionState>,
}

#[derive(Default)]
pub(super) struct SessionState {
    /// Who sent its requests. See [`ChatRequest::client`].
    pub client: u64,
    /// The same for its credentials alone.
    pub credentials: u64,
    /// What its agent believes the server to hold.
    pub held: ServerHistory,
    /// Whether the server holds something else, since a reply was changed or asked for again.
    pub has_diverged: bool,
    /// Whether the server holds turns that only it has.
    pub is_partial: bool,
    /// The fingerprints of the last request's turns.
    pub asked: Vec<u64>,
    /// The reply that the agent was given for it.
    pub given: Option<Reply>,
    /// The size of the last request.
    pub bytes: usize,
    /// The positions of the runs that were over when the proxy first saw them.
    pub history: BTreeSet<usize>,
    /// How the run ends, unless the agent asks again.
    pub unless_retried: Option<Outcome>,
    /// What the model is told in place of a result, by turn.
    pub replaced: BTreeMap<usize, String>,
    /// For each call that the agent is carrying out, what the checks made of it.
    pub vetted: VecDeque<CallResult>,
    /// The staged faults. They last beyond a run, or else an agent that corrects the model in a new message would meet a "first" fault for ever.
    pub injector: Option<Rc<Injector>>,
}

impl Session {
    pub(super) fn new(number: u64, clock: Rc<dyn Clock>, feed: &Rc<ChangeFeed<Self>>) -> Rc<Self> {
        Rc::new_cyclic(|this| {
            let journal = Journal::new(Rc::default(), clock, Rc::new(Reporter(this.clone(), Rc::downgrade(feed))));
            let (saved, reported, idle_since, verdict, state) = Default::default();
            Self { number, saved, reported, journal, idle_since, verdict, state }
        })
    }

    pub(super) fn injector(&self) -> Option<Rc<Injector>> {
        self.state.borrow().injector.clone()
    }

    /// Gives its trace so far.
    pub fn conversation(&self) -> Ref<'_, Conversation> {
        self.journal.conversation()
    }

    /// Whether this run was over when the proxy first saw it. Such a run is an example in the agent's prompt, or has been reported as part of another conversation.
    pub fn is_history(&self, run: usize) -> bool {
        self.state.borrow().history.contains(&run)
    }

    /// Gives the request with the earlier turns that it refers to, if those are this conversation's and the same client's.
    pub(super) fn completed(&self, request: &ChatRequest) -> Option<ChatRequest> {
        let (state, format) = (self.state.borrow(), request.model.wire_format);
        let reference = request.reference.as_ref().filter(|_| state.credentials == request.credentials)?;
        state.held.length_before(reference)?;
        let whole = state.held.standalone(format, &serde_json::from_str(&request.text).ok()?, reference)?;
        Some(ChatRequest {
            client: state.client,
            credentials: state.credentials,
            reference: request.reference.clone(),
            short_text: (state.is_partial || !state.has_diverged).then(|| request.text.clone()),
            is_partial: state.is_partial,
            ..ChatRequest::read(format, &whole.to_string(), request.keys.list())?
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.state.borrow().bytes
    }

    /// Scores how well a request fits, where greater is better. It fits only if the same client extends this conversation,
    /// or repeats a request that failed.
    pub(super) fn fit(&self, asked: &ChatRequest) -> Option<(usize, [bool; 3])> {
        let state = self.state.borrow();
        let known = state.asked.len();
        let goes_on = asked.client == state.client && asked.fingerprints.starts_with(&state.asked);
        if self.idle_since.get().is_none() || !goes_on {
            return None;
        }
        let ids = |reply: &Reply| reply.calls.iter().map(|call| call.id.clone()).collect::<Vec<_>>();
        let (has_reply, has_ids) = match (asked.turns.get(known), &state.given) {
            (None, None) if state.unless_retried.is_some() => (false, false),
            (Some((_, Turn::User(_))), _) => (false, false),
            (Some((_, turn @ Turn::Reply(sent))), Some(given))
                if chat_request::fingerprint(turn) == chat_request::fingerprint(&Turn::Reply(given.clone())) =>
            {
                (true, ids(sent) == ids(given))
            }
            _ => return None,
        };
        let is_same_model =
            self.conversation().runs().last().is_some_and(|run| run.start.model.name == asked.model.name);
        Some((known, [has_reply, has_ids, is_same_model]))
    }

    /// Records that the agent gets `reply`, which is that of the last iteration or comes of it.
    pub(super) fn deliver(&self, reply: &Reply) {
        let Some(run) = self.conversation().open_run().cloned() else { return };
        self.state.borrow_mut().given = Some(reply.clone()).filter(|reply| !chat_request::is_blank(reply));
        match RejectionReason::of(reply) {
            Some(rejection) => {
                self.state.borrow_mut().unless_retried = Some(Outcome::Failed(Failure::Reply(rejection)))
            }
            None if reply.calls.is_empty() => {
                let written = run.iterations.iter().rposition(|it| it.reply.as_ref() == Some(reply));
                self.end_run(written.map_or(Outcome::Unrecorded, |iteration| Outcome::Answered { iteration }));
            }
            None => self.journal.record(Event::CallStarted),
        }
    }

    /// Whether the agent has had a reply or an error. Otherwise it has hung up first.
    pub(super) fn has_told_the_agent(&self) -> bool {
        let state = self.state.borrow();
        state.given.is_some() || state.unless_retried.is_some()
    }

    pub(super) fn is_abandoned(&self, now: Timestamp) -> bool {
        let limit = match &self.state.borrow().unless_retried {
            // The agent is still reading that stream, and has its own timeout.
            Some(Outcome::Failed(Failure::Request(error))) if error.kind == ModelErrorKind::Stalled => WAIT_FOR_RESULTS,
            Some(Outcome::Failed(Failure::Request(ModelError { retry_after_s: Some(stated), .. }))) => {
                WAIT_FOR_RESULTS.min(WAIT_FOR_A_RETRY + Duration::from_secs((*stated).into()))
            }
            Some(_) => WAIT_FOR_A_RETRY,
            None => WAIT_FOR_RESULTS,
        };
        self.idle_since.get().is_some_and(|since| now.since(since) > limit)
    }

    pub(super) fn close_run(&self) {
        let outcome = self.state.borrow_mut().unless_retried.take();
        self.end_run(outcome.unwrap_or(Outcome::Unrecorded));
    }

    fn end_run(&self, outcome: Outcome) {
        if self.conversation().open_run().is_some() {
            self.journal.close(outcome);
            self.state.borrow_mut().vetted.clear();
            self.verdict.set(self.conversation().overall_verdict());
        }
    }
}
