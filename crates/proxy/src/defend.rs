//! The defences on an agent's behalf. It gets only the reply that was accepted, and none of the tries before it.

use std::sync::Arc;
use std::time::Duration;

use rebound_base::time::millis;
use rebound_core::agent::step::{Step, next_step};
use rebound_core::agent::{CallPlanner, history};
use rebound_core::config::{Defence, ToolSpec};
use rebound_core::defences::{ask_for_call, retry};
use rebound_core::faults::KeyedRng;
use rebound_core::pipeline::validation;
use rebound_core::trace::{CallResult, Event, ForcedCallRequest, ForcedCallResult, Outcome, RequestOptions, Run};
use rebound_llm::transport::{IdleTimeout, Response, Transport};
use rebound_llm::{Invocation, Message, Reply, ToolCall};

use crate::chat_request::RequestPatch;
use crate::exchange::{Attempt, Exchange};
use crate::response;

const HELD_WITH_IT: &str = "Error: this call did not run, since another in the same reply was wrong. Make it again.";

struct NoReader;

impl CallPlanner for NoReader {
    fn missing_calls(&self, _runs: &[Arc<Run>]) -> Vec<Invocation> {
        Vec::new()
    }
}

enum Ruling {
    Accept(Reply),
    /// An iteration has been started for it.
    AskAgain,
}

impl Exchange {
    pub async fn defend(self, upstream: &dyn Transport) -> Response {
        let first = self.run().map_or(0, |run| run.iterations.len().saturating_sub(1));
        let limits = self.run().map(|run| run.policy().limits).unwrap_or_default();
        let patience = Duration::from_secs(limits.first_byte_s.into());
        let upstream = &IdleTimeout { inner: upstream, clock: self.proxy.clock.clone(), patience };
        loop {
            let Attempt { outcome, response } = self.ask(upstream, &self.patch(first)).await;
            let reply = match outcome {
                Ok(reply) => reply,
                Err(_) if self.asked.is_unconstrained() && self.correct_failure() => continue,
                Err(_) => return response,
            };
            let ruling = if self.asked.is_unconstrained() {
                self.judge(upstream, &reply, first).await
            } else {
                Ruling::Accept(reply.clone())
            };
            if let Ruling::Accept(accepted) = ruling {
                self.session.deliver(&accepted);
                return if accepted == reply {
                    response
                } else {
                    response::write(&self.asked, &accepted, self.proxy.clock.now())
                };
            }
        }
    }

    /// What the model has been told since iteration number `first`, which the agent's own history lacks.
    fn patch(&self, first: usize) -> RequestPatch {
        let conversation = self.session.conversation();
        let Some((current, earlier)) = conversation.open_run().and_then(|run| run.iterations.split_last()) else {
            return RequestPatch::default();
        };
        if current.options.from_digest {
            let added = history::notes(current).into_iter().collect();
            return RequestPatch { added, stands_alone: true, format: None };
        }
        let mut added = Vec::new();
        for done in earlier.iter().skip(first).filter(|done| !done.options.from_digest) {
            added.extend(history::notes(done));
            added.extend(history::exchange(done, false));
        }
        added.extend(history::notes(current));
        RequestPatch { added, ..RequestPatch::default() }
    }

    /// Sends it as often as Retry with backoff allows, and records each outcome.
    async fn ask(&self, upstream: &dyn Transport, patch: &RequestPatch) -> Attempt {
        let scenario = self.run().map(|run| run.start.scenario.clone()).unwrap_or_default();
        let mut number = 0;
        loop {
            let fault = self.injector().and_then(|injector| injector.for_request());
            let attempt = self.attempt(upstream, patch, fault).await;
            let error = match &attempt.outcome {
                Ok(reply) => {
                    self.record_reply(reply);
                    return attempt;
                }
                Err(error) => error.clone(),
            };
            let stated = error.retry_after_s.map(|seconds| Duration::from_secs(seconds.into()));
            let roll = KeyedRng(scenario.seed).roll(&format!("request jitter {number}"));
            let wait = retry::wait(&scenario.policy, number, stated, roll).filter(|_| error.kind.is_transient());
            self.record_failure(error, wait.map(millis));
            let Some(wait) = wait else { return attempt };
            self.proxy.clock.sleep(wait).await;
            number += 1;
        }
    }

    /// A request can fail on what the model wrote. Gives whether an iteration with a correction has been started.
    fn correct_failure(&self) -> bool {
        let step = || next_step(self.session.conversation().runs(), &NoReader);
        let Some(Step::Reject(rejection)) = step() else { return false };
        self.record(Event::ReplyRejected(rejection));
        let Some(Step::BeginIteration(plan)) = step() else { return false };
        self.record(Event::IterationStarted(plan));
        self.session.state.borrow_mut().unless_retried = None;
        true
    }

    async fn judge(&self, upstream: &dyn Transport, reply: &Reply, first: usize) -> Ruling {
        loop {
            let step = next_step(self.session.conversation().runs(), &NoReader);
            match step {
                Some(Step::CallTool(_)) => return self.judge_calls(reply, first),
                Some(Step::ForceCall(forced_request)) => self.invite(upstream, forced_request, first).await,
                Some(Step::Reject(rejection)) => self.record(Event::ReplyRejected(rejection)),
                Some(Step::BeginIteration(plan)) => {
                    self.record(Event::IterationStarted(plan));
                    return Ruling::AskAgain;
                }
                // The best draft may be from before the agent's last results, and is then no reply to this request.
                Some(Step::Finish(Outcome::Answered { iteration })) if iteration >= first => {
                    let best = self.run().and_then(|run| run.iterations.get(iteration)?.reply.clone());
                    return Ruling::Accept(best.unwrap_or_else(|| reply.clone()));
                }
                Some(Step::Finish(_) | Step::AskModel) | None => return Ruling::Accept(reply.clone()),
            }
        }
    }

    /// The tools of this request, with what the user has said about them.
    fn tools(&self) -> Vec<ToolSpec> {
        let mut tools = self.asked.tools.clone();
        tools.iter_mut().for_each(|tool| self.proxy.scenario.borrow().apply_rules(tool));
        tools
    }

    /// The agent runs all of a reply's calls or none, so one that is wrong sends them all back.
    fn judge_calls(&self, reply: &Reply, first: usize) -> Ruling {
        let Some(run) = self.run() else { return Ruling::Accept(reply.clone()) };
        let (policy, tools) = (run.policy(), validation::declared(&self.tools()));
        let calls = run.iterations.last().map(|last| last.calls.as_slice()).unwrap_or_default();
        let vet = |asked| validation::vet(asked, &tools, policy, &self.session.journal, self.proxy.clock.as_ref());
        let vetted: Vec<CallResult> = calls.iter().map(|call| vet(&call.asked)).collect();
        let may_send_back =
            policy.has(Defence::ReturnErrors) && run.iterations.len() - first <= policy.limits.corrections as usize;
        if may_send_back && vetted.iter().any(|result| result.checked.is_none()) {
            for result in vetted {
                let held = CallResult { text: HELD_WITH_IT.into(), ..CallResult::not_run() };
                self.record(Event::CallFinished(if result.checked.is_none() { result } else { held }));
            }
            self.record(Event::IterationStarted(RequestOptions {
                with_tools: true,
                from_digest: false,
                seed: 0,
                notes: Vec::new(),
            }));
            return Ruling::AskAgain;
        }
        let mut accepted = Reply {
            calls: Vec::new(),
            content: if reply.calls.is_empty() { String::new() } else { reply.content.clone() },
            ..reply.clone()
        };
        for (call, result) in calls.iter().zip(vetted) {
            let repaired = Some(result).filter(|it| it.checked.is_some() && !it.repairs.is_empty()).unwrap_or_default();
            accepted.calls.push(ToolCall {
                id: call.id.clone(),
                function: repaired.checked.clone().unwrap_or_else(|| call.asked.clone()),
            });
            self.session.state.borrow_mut().vetted.push_back(repaired);
        }
        Ruling::Accept(accepted)
    }

    async fn invite(&self, upstream: &dyn Transport, forced_request: ForcedCallRequest, first: usize) {
        let mut patch = RequestPatch { format: Some(forced_request.format.clone()), ..self.patch(first) };
        patch.added.push(Message::User(format!("{}{}", history::NOTE_PREFIX, forced_request.note.text)));
        let response = self.fetch(upstream, &patch).await.outcome;
        let function = self
            .run()
            .zip(response.as_ref().ok())
            .and_then(|(run, reply)| ask_for_call::read(&run, &forced_request, reply));
        let call = function.map(|function| ToolCall { id: format!("asked{:04}", self.asked.turns.len()), function });
        self.record(Event::CallForced(Box::new(ForcedCallResult { forced_request, response, call })));
    }
}
