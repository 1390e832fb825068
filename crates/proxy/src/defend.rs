//! Drives the loop on an agent's behalf. The agent gets only the reply that was accepted, and none of the tries before it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rebound_core::agent::{AgentLoop, History, ModelClient, Yield, history};
use rebound_core::config::Policy;
use rebound_core::faults::{Hook, Injector};
use rebound_core::pipeline::CallContext;
use rebound_core::tools::ToolRegistry;
use rebound_core::trace::{Call, CallResult, Event, Iteration, Outcome, Run};
use rebound_llm::transport::{IdleTimeout, Response, Transport, TransportError};
use rebound_llm::{Completions, Prompt, Reply, ToolCall};

use crate::buffered_upstream::{BufferedUpstream, Responses, WholeResponse};
use crate::exchange::Exchange;

const HELD_WITH_IT: &str = "Error: this call did not run, since another in the same reply was wrong. Make it again.";

/// The agent's own request, followed by what the model has been told since, which the agent never sees.
struct AgentHistory<'a> {
    exchange: &'a Exchange,
    /// The iteration that the agent's request began.
    first: usize,
    /// Whether a prompt has been given. A server may let only one request go on from a reply that it holds.
    has_asked: Cell<bool>,
}

impl History for AgentHistory<'_> {
    fn prompt(&self, runs: &[Arc<Run>]) -> Option<Prompt> {
        let (run, is_first) = (runs.last()?, !self.has_asked.replace(true));
        let mut prompt = match run.iterations.last()?.options.from_digest {
            true => self.exchange.request.without_calls(),
            false if is_first => self.exchange.first_prompt(),
            false => self.exchange.prompt(),
        }?;
        prompt.messages.extend(history::messages_of(run, self.first..=run.iterations.len() - 1)?);
        Some(prompt)
    }

    /// The agent sends the id back as it is, and Mistral's templates take only nine letters or digits.
    fn own_call_id(&self, _prompt: &Prompt, position: usize) -> String {
        format!("ask{position:02}{:04}", self.exchange.request.turns.len())
    }
}

impl Exchange {
    /// Answers a request that a fault or a defence may change, through the same loop as Rebound's own agent.
    pub async fn run_loop(self, upstream: &dyn Transport, injector: &Rc<Injector>) -> Response {
        let (first, policy) =
            self.run().map(|run| (run.iterations.len().saturating_sub(1), run.policy().clone())).unwrap_or_default();
        let is_defended = !policy.defences.is_empty();
        let limit = if is_defended { Duration::from_secs(policy.limits.first_byte_s.into()) } else { Duration::MAX };
        let inner = IdleTimeout { inner: upstream, clock: self.clock.clone(), limit };
        let transport = &BufferedUpstream { inner, exchange: &self, responses: RefCell::default() };
        // The upstream has its own limit, and its body is whole when it is read, so any silence is a staged stall.
        let (clock, model) = (self.clock.as_ref(), &self.request.model);
        let completions = Completions { transport, clock, model, first_byte: Duration::MAX, silence: Duration::ZERO };
        let client = ModelClient { completions, injector, journal: &self.session.journal };
        let history = &AgentHistory { exchange: &self, first, has_asked: Cell::default() };
        let agent_loop = AgentLoop { client, history };

        agent_loop.ask_model().await;
        let fits_policy = policy.defences.iter().all(|defence| self.request.rules_out(*defence).is_none());
        let may_judge = is_defended && fits_policy && !self.request.tools.is_empty() && !self.request.is_partial;
        let judged = if may_judge { self.judge(&agent_loop, &policy, first).await } else { None };
        let last = self.run().and_then(|run| run.iterations.last().cloned());
        let responses = transport.responses.take();
        match judged.or_else(|| last.as_ref()?.reply.clone()) {
            Some(reply) => self.respond_with_reply(&reply, responses),
            None => self.respond_with_failure(last.as_deref(), responses),
        }
    }

    /// Advances the loop until it has something for the agent. With `None`, the outcome of the last request stands.
    async fn judge(&self, agent_loop: &AgentLoop<'_>, policy: &Policy, first: usize) -> Option<Reply> {
        loop {
            match agent_loop.advance().await {
                Yield::Call(_) => {
                    if let Some(reply) = self.vet_calls(policy, first) {
                        return Some(reply);
                    }
                }
                // The best draft may be from before the agent's last results, and is then no reply to this request.
                Yield::End(Outcome::Answered { iteration }) if iteration >= first => {
                    return self.run()?.iterations.get(iteration)?.reply.clone();
                }
                Yield::End(_) => return None,
            }
        }
    }

    /// Gives the last reply with its calls repaired. The agent runs all of them or none, so if one is wrong, they all get
    /// an error as their result, and there is no reply yet.
    fn vet_calls(&self, policy: &Policy, first: usize) -> Option<Reply> {
        let (run, tools) = (self.run()?, &ToolRegistry::declared(self.request.tools.clone()));
        let Iteration { calls, reply, .. } = run.iterations.last()?.as_ref();
        let vet =
            |call: &Call| CallContext { runs: self.session.conversation().runs(), tools }.vet(policy, &call.asked);
        let vetted: Vec<CallResult> = calls.iter().map(vet).collect();
        let may_send_back =
            policy.returning_errors().is_some() && run.iterations.len() - first <= policy.limits.corrections as usize;
        if may_send_back && vetted.iter().any(|result| result.checked.is_none()) {
            for result in vetted {
                let held = CallResult { text: HELD_WITH_IT.into(), ..CallResult::not_run() };
                self.session.journal.record(Event::CallFinished(if result.checked.is_none() { result } else { held }));
            }
            return None;
        }
        let mut accepted = reply.clone().unwrap_or_default();
        // A forced call takes the place of the text that set it off.
        if std::mem::take(&mut accepted.calls).is_empty() {
            accepted.content.clear();
        }
        for (call, result) in calls.iter().zip(vetted) {
            let repaired = Some(result).filter(|it| it.checked.is_some() && !it.repairs.is_empty()).unwrap_or_default();
            let function = repaired.checked.clone().unwrap_or_else(|| call.asked.clone());
            accepted.calls.push(ToolCall { id: call.id.clone(), function });
            self.session.state.borrow_mut().vetted.push_back(repaired);
        }
        Some(accepted)
    }

    /// Passes on the upstream's own bytes if they say just this, and otherwise edits the response that the reply came of.
    fn respond_with_reply(&self, reply: &Reply, responses: Responses) -> Response {
        self.session.deliver(reply);
        let read = |it: WholeResponse| Some((self.request.read_reply(&it.body).ok().filter(|_| it.status == 200)?, it));
        let (was_asked_once, replies) = (responses.len() == 1, responses.into_iter().flatten().filter_map(read));
        let likeness = |(it, _): &(Reply, WholeResponse)| {
            (
                it == reply,
                (&it.original, &it.thinking, it.tokens()) == (&reply.original, &reply.thinking, reply.tokens()),
            )
        };
        let Some((as_it_came, response)) = replies.max_by_key(likeness) else {
            return self.bad_gateway(&TransportError("its reply could not be read".into()));
        };
        if as_it_came == *reply {
            self.remember(&response.body, was_asked_once);
            return response.into_response();
        }
        let body = self.request.write_reply(reply, &response.body, self.clock.now());
        self.remember(body.as_bytes(), false);
        let is_about_the_body =
            |name: &str| name.to_lowercase().starts_with("content-") || name.eq_ignore_ascii_case("etag");
        let kept = response.headers.iter().filter(|(name, _)| !is_about_the_body(name));
        Response::of_bytes(200, kept.chain([("Content-Type", self.request.media_type())]).collect(), body.into_bytes())
    }

    /// Passes on the last response, or what a staged fault makes of it.
    fn respond_with_failure(&self, last: Option<&Iteration>, mut responses: Responses) -> Response {
        let failed = last.and_then(|it| it.failed_requests.last()).map(|(_, failed)| failed);
        failed.into_iter().for_each(|failed| self.fail(failed.error.clone()));
        let fault = failed.and_then(|failed| failed.injected.first()).map(|fault| fault.hook());
        match (fault, responses.pop().unwrap_or(Err(TransportError("nothing was sent".into())))) {
            (Some(Hook::RefuseRequest { status, reason }), _) => {
                self.request.codec().write_error(status, &format!("{reason} (injected by rebound proxy)"))
            }
            (Some(Hook::BreakStream { hangs }), Ok(response)) => response.broken(hangs),
            (_, Ok(response)) => response.into_response(),
            (_, Err(cause)) => self.bad_gateway(&cause),
        }
    }
}
