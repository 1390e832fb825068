//! One conversation of an agent: which requests belong to it, and its trace.

use std::cell::{Cell, Ref, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rebound_base::text::clip;
use rebound_base::time::{Clock, Timestamp};
use rebound_core::config::{Scenario, ToolSpec};
use rebound_core::faults::Injector;
use rebound_core::pipeline::validation;
use rebound_core::trace::{
    CallResult, Conversation, Event, Failure, Journal, Origin, Outcome, RejectionReason, RequestOptions, Run, RunStart,
};
use rebound_core::verdict::Verdict;
use rebound_eval::import::{ToolMessage, Turn};
use rebound_llm::{ModelError, ModelErrorKind, Reply};

use crate::{ChatRequest, Proxy, chat_request};

/// How long an agent gets to ask again after a failure. OpenAI's clients wait 8 seconds at most, unless told to wait longer.
const WAIT_FOR_A_RETRY: Duration = Duration::from_secs(10);
const WAIT_FOR_RESULTS: Duration = Duration::from_secs(600);
const JOINED_LATE: &str = "The proxy first saw this in a later request, so its times mean nothing.";

pub struct Session {
    /// Counted from 1.
    pub number: u64,
    /// How many of its events and ended runs have been dealt with, for whoever saves and reports them.
    pub saved: Cell<usize>,
    pub reported: Cell<usize>,
    pub(super) journal: Journal,
    /// `None` while a request is under way.
    pub(super) idle_since: Cell<Option<Timestamp>>,
    pub(super) verdict: Cell<Option<Verdict>>,
    pub(super) state: RefCell<SessionState>,
}

#[derive(Default)]
pub(super) struct SessionState {
    /// See [`ChatRequest::client`].
    client: u64,
    /// The prints of the last request's turns.
    asked: Vec<u64>,
    /// The reply that the agent was given for it.
    given: Option<Reply>,
    bytes: usize,
    /// The positions of the runs that were over when the proxy first saw them.
    history: BTreeSet<usize>,
    /// How the run ends, unless the agent asks again.
    pub unless_retried: Option<Outcome>,
    /// What the model is told in place of a result, by turn.
    pub replaced: BTreeMap<usize, String>,
    /// For each call that the agent is carrying out, what the checks made of it.
    pub vetted: VecDeque<CallResult>,
    /// It lasts beyond a run, or else an agent that corrects the model in a new message would meet a "first" fault for ever.
    pub injector: Option<Rc<Injector>>,
}

impl Session {
    pub(super) fn new(number: u64, clock: Rc<dyn Clock>) -> Self {
        let (saved, reported, idle_since, verdict, state) = Default::default();
        Self {
            number,
            saved,
            reported,
            journal: Journal::new(Rc::default(), clock, Rc::new(())),
            idle_since,
            verdict,
            state,
        }
    }

    pub fn conversation(&self) -> Ref<'_, Conversation> {
        self.journal.conversation()
    }

    /// Such a run is an example in the agent's prompt, or has been reported as part of another conversation.
    pub fn is_history(&self, run: usize) -> bool {
        self.state.borrow().history.contains(&run)
    }

    pub(super) fn bytes(&self) -> usize {
        self.state.borrow().bytes
    }

    /// `None` unless the same client extends this conversation, or repeats a request that failed. The best fit is greatest.
    pub(super) fn fit(&self, asked: &ChatRequest) -> Option<(usize, [bool; 3])> {
        let state = self.state.borrow();
        let known = state.asked.len();
        if self.idle_since.get().is_none()
            || asked.client != state.client
            || !asked.fingerprints.starts_with(&state.asked)
        {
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

    /// Records what is new in the request. Gives how long a staged fault delays it.
    pub(super) fn ingest(&self, asked: &ChatRequest, proxy: &Proxy) -> Duration {
        let (known, was_given) = (self.state.borrow().asked.len(), self.state.borrow().given.is_some());
        let mut turns = asked.turns.iter().map(|(_, turn)| turn).enumerate().skip(known).peekable();
        turns.next_if(|(_, turn)| was_given && matches!(turn, Turn::Reply(_)));
        let (mut delay, earlier_runs) = (Duration::ZERO, self.conversation().runs().len());
        let last_reply = asked.turns.iter().rposition(|(_, turn)| matches!(turn, Turn::Reply(_)));
        while let Some((position, turn)) = turns.next() {
            let is_late = Some(position) < last_reply;
            match turn {
                Turn::User(text) => {
                    let mut question = text.clone();
                    while let Some((_, Turn::User(more))) = turns.next_if(|(_, turn)| matches!(turn, Turn::User(_))) {
                        question += &format!("\n\n{more}");
                    }
                    self.begin_run(&question, asked, proxy, is_late);
                }
                Turn::Reply(reply) => {
                    self.begin_iteration(asked, proxy);
                    self.journal.record(Event::Replied { reply: reply.clone(), injected: Vec::new() });
                    self.deliver(reply);
                }
                Turn::Result(first) => {
                    let mut results: Vec<(usize, &ToolMessage)> = vec![(position, first)];
                    while let Some((position, Turn::Result(told))) =
                        turns.next_if(|(_, turn)| matches!(turn, Turn::Result(_)))
                    {
                        results.push((position, told));
                    }
                    delay = self.finish_calls(results, !is_late);
                }
            }
        }
        let is_unanswered =
            |run: &Arc<Run>| run.iterations.last().is_some_and(|last| last.reply.is_none() && last.rejection.is_none());
        if !self.conversation().open_run().is_some_and(is_unanswered) {
            self.begin_iteration(asked, proxy);
        }
        let mut state = self.state.borrow_mut();
        state.history.extend(earlier_runs..self.conversation().runs().len().saturating_sub(1));
        state.client = asked.client;
        (state.asked, state.given, state.unless_retried, state.bytes) =
            (asked.fingerprints.clone(), None, None, asked.text.len());
        delay
    }

    fn begin_run(&self, question: &str, asked: &ChatRequest, proxy: &Proxy, is_late: bool) {
        self.close_run();
        let staged = proxy.scenario.borrow().clone();
        let with_traits = |tool: &ToolSpec| {
            let mut tool = tool.clone();
            tool.metadata.outage_service =
                proxy.built_in.metadata(&tool.name).and_then(|known| known.outage_service.clone());
            staged.apply_rules(&mut tool);
            tool
        };
        let tools: Vec<ToolSpec> = asked.tools.iter().map(with_traits).collect();
        let Scenario { faults, outage, seed, policy, .. } = staged;
        let scenario = Scenario {
            question: clip(question, Scenario::MAX_TEXT_LENGTH - 1),
            system: String::new(),
            faults,
            outage,
            seed,
            policy,
            ..Scenario::default()
        };
        let is_staged_alike =
            |run: &Arc<Run>| (&run.start.scenario.faults, run.start.scenario.outage) == (&scenario.faults, outage);
        if !self.conversation().runs().last().is_some_and(is_staged_alike) {
            self.state.borrow_mut().injector =
                Some(Rc::new(Injector::new(&scenario, Rc::new(validation::declared(&tools))).keyed_by(question)));
        }
        self.verdict.set(None);
        self.journal.record(Event::RunStarted(Arc::new(RunStart {
            scenario,
            origin: Origin::Proxied,
            model: asked.model.clone(),
            system: asked.system.clone(),
            memory: None,
            live_data: false,
            tools,
            notes: is_late.then(|| JOINED_LATE.into()).into_iter().collect(),
            fork: None,
        })));
    }

    fn begin_iteration(&self, asked: &ChatRequest, proxy: &Proxy) {
        self.finish_calls(Vec::new(), false);
        // The defences may add some more.
        let has_room =
            self.conversation().open_run().is_some_and(|run| run.iterations.len() < Run::MAX_EXTERNAL_ITERATIONS - 50);
        if !has_room {
            let question = self.conversation().runs().last().map(|run| run.question().to_owned());
            self.begin_run(&question.unwrap_or_default(), asked, proxy, false);
        }
        self.journal.record(Event::IterationStarted(RequestOptions {
            with_tools: true,
            from_digest: false,
            seed: 0,
            notes: Vec::new(),
        }));
    }

    /// The agent gets `reply`, which is that of the last iteration or comes of it.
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

    /// Otherwise the agent has hung up first.
    pub(super) fn has_told_the_agent(&self) -> bool {
        let state = self.state.borrow();
        state.given.is_some() || state.unless_retried.is_some()
    }

    pub(super) fn is_abandoned(&self, now: Timestamp) -> bool {
        let patience = match &self.state.borrow().unless_retried {
            // The agent is still reading that stream, and has its own timeout.
            Some(Outcome::Failed(Failure::Request(error))) if error.kind == ModelErrorKind::Stalled => WAIT_FOR_RESULTS,
            Some(Outcome::Failed(Failure::Request(ModelError { retry_after_s: Some(stated), .. }))) => {
                WAIT_FOR_RESULTS.min(WAIT_FOR_A_RETRY + Duration::from_secs((*stated).into()))
            }
            Some(_) => WAIT_FOR_A_RETRY,
            None => WAIT_FOR_RESULTS,
        };
        self.idle_since.get().is_some_and(|since| now.since(since) > patience)
    }

    pub(super) fn close_run(&self) {
        let ending = self.state.borrow_mut().unless_retried.take();
        self.end_run(ending.unwrap_or(Outcome::Unrecorded));
    }

    fn end_run(&self, ending: Outcome) {
        if self.conversation().open_run().is_some() {
            self.journal.close(ending);
            self.state.borrow_mut().vetted.clear();
            self.verdict.set(self.conversation().verdict());
        }
    }
}
