//! Turns what is new in an agent's request into events of its conversation.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rebound_base::text::clip;
use rebound_core::config::Scenario;
use rebound_core::faults::{Injector, Layer};
use rebound_core::tools::ToolRegistry;
use rebound_core::trace::{Event, Origin, RequestOptions, Run, RunStart};
use rebound_eval::import::Turn;
use rebound_llm::ToolMessage;

use crate::{ChatRequest, Session};

const JOINED_LATE: &str = "The proxy first saw this in a later request, so its times mean nothing.";

impl Session {
    /// Records what is new in the request. It gives how long a staged fault delays it.
    pub(super) fn record_request(&self, request: &ChatRequest, staged: &Scenario) -> Duration {
        let (known, was_given) = (self.state.borrow().asked.len(), self.state.borrow().given.is_some());
        let mut turns = request.turns.iter().map(|(_, turn)| turn).enumerate().skip(known).peekable();
        turns.next_if(|(_, turn)| was_given && matches!(turn, Turn::Reply(_)));
        let (mut delay, earlier_runs) = (Duration::ZERO, self.conversation().runs().len());
        let last_reply = request.turns.iter().rposition(|(_, turn)| matches!(turn, Turn::Reply(_)));
        while let Some((position, turn)) = turns.next() {
            let is_late = Some(position) < last_reply;
            match turn {
                Turn::User(text) => {
                    let mut question = text.clone();
                    while let Some((_, Turn::User(more))) = turns.next_if(|(_, turn)| matches!(turn, Turn::User(_))) {
                        question += &format!("\n\n{more}");
                    }
                    self.begin_run(&question, request, staged, is_late);
                }
                Turn::Reply(reply) => {
                    self.begin_iteration(request, staged);
                    self.journal.record(Event::replied(reply.clone()));
                    self.deliver(reply);
                }
                Turn::Result(first) => {
                    let mut results: Vec<(usize, &ToolMessage)> = vec![(position, first)];
                    let is_result = |(_, turn): &(usize, &Turn)| matches!(turn, Turn::Result(_));
                    while let Some((position, Turn::Result(result))) = turns.next_if(is_result) {
                        results.push((position, result));
                    }
                    delay = self.finish_calls(results, (!is_late).then_some(&request.tools));
                }
            }
        }
        let is_unanswered =
            |run: &Arc<Run>| run.iterations.last().is_some_and(|last| last.reply.is_none() && last.rejection.is_none());
        if !self.conversation().open_run().is_some_and(is_unanswered) {
            self.begin_iteration(request, staged);
        }
        let mut state = self.state.borrow_mut();
        state.history.extend(earlier_runs..self.conversation().runs().len().saturating_sub(1));
        (state.client, state.credentials, state.is_partial) = (request.client, request.credentials, request.is_partial);
        (state.asked, state.given, state.unless_retried, state.bytes) =
            (request.fingerprints.clone(), None, None, request.text.len());
        delay
    }

    fn begin_run(&self, question: &str, request: &ChatRequest, staged: &Scenario, is_late: bool) {
        self.close_run();
        let Scenario { mut faults, outage, seed, mut policy, .. } = staged.clone();
        policy.defences.retain(|defence| request.rules_out(*defence).is_none());
        faults.retain(|fault| !request.is_partial || fault.kind.layer() != Layer::Model);
        let (clipped, system) = (clip(question, Scenario::MAX_TEXT_LENGTH - 1), String::new());
        let scenario = Scenario { question: clipped, system, faults, outage, seed, policy, ..Scenario::default() };
        let is_staged_alike =
            |run: &Arc<Run>| (&run.start.scenario.faults, run.start.scenario.outage) == (&scenario.faults, outage);
        if !self.conversation().runs().last().is_some_and(is_staged_alike) {
            let tools = Rc::new(ToolRegistry::declared(request.tools.clone()));
            self.state.borrow_mut().injector = Some(Rc::new(Injector::new(&scenario, tools).keyed_by(question)));
        }
        self.verdict.set(None);
        let start = RunStart::external(Origin::Proxied, scenario, request.model.clone(), request.tools.clone());
        let notes = is_late.then(|| JOINED_LATE.into()).into_iter().collect();
        let unseen = request.is_partial.then(|| "the earlier turns, which the server holds".into());
        let unread = request.unread.iter().filter(|_| !is_late).cloned().chain(unseen).collect();
        self.journal.record(Event::RunStarted(Arc::new(RunStart {
            system: request.system.clone(),
            notes,
            unread,
            ..start
        })));
    }

    fn begin_iteration(&self, request: &ChatRequest, staged: &Scenario) {
        self.finish_calls(Vec::new(), None);
        // The defences may add some more.
        let has_room =
            self.conversation().open_run().is_some_and(|run| run.iterations.len() < Run::MAX_EXTERNAL_ITERATIONS - 50);
        if !has_room {
            let question = self.conversation().runs().last().map(|run| run.question().to_owned());
            self.begin_run(&question.unwrap_or_default(), request, staged, false);
        }
        self.journal.record(Event::IterationStarted(RequestOptions::PLAIN));
    }
}
