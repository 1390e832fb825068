//! Runs a batch's trials, and keeps the server's failures apart from the policy's.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures::future::{LocalBoxFuture, pending};
use futures::stream::LocalBoxStream;
use futures::{FutureExt, StreamExt, stream};
use rebound_base::time::{Clock, SimulatedClock, timeout};
use rebound_core::agent::{Agent, RunRequest, World};
use rebound_core::config::Limits;
use rebound_core::faults::Layer;
use rebound_core::pipeline::User;
use rebound_core::tools::TextResult;
use rebound_core::tools::custom::{Sandbox, Script};
use rebound_core::trace::{Conversation, Journal, Origin, Run};
use rebound_core::wording::no_answer::failed_request;
use rebound_llm::transport::Transport;
use rebound_llm::{Message, ModelError, ModelErrorKind, ModelSetup, Prompt, Role};

use super::batch::{Batch, Trial, TrialId};
use super::response_cache::{CachingTransport, ResponseCache};

/// A trial is run this often before a server that keeps failing in it is given up on.
const TRIES: u32 = 3;
const PAUSE: Duration = Duration::from_secs(1);

/// A function that gives the model's transport, on the clock that a run uses.
pub type Connect = Rc<dyn Fn(&Rc<dyn Clock>) -> Rc<dyn Transport>>;

/// Everything that is needed to make runs with no user at hand.
#[derive(Clone)]
pub struct Runner {
    /// The tools that its runs can use, beside a scenario's own.
    pub world: World,
    /// The sandbox in which the bodies of custom tools run.
    pub sandbox: Rc<dyn Sandbox>,
    /// The real clock. A run that needs no real time gets a simulated one instead.
    pub clock: Rc<dyn Clock>,
    /// The way to reach the model.
    pub connect: Connect,
    /// What stands for the user, where a run would ask them.
    pub user: Rc<dyn User>,
}

/// The reason why a trial has no result. The batch cannot go on after one.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TrialError {
    /// The model's server really failed, with no fault staged.
    #[error("{} That run is not counted, since it says nothing about its policy.", failed_request(.0))]
    Server(ModelError),
    /// The batch has no such slot, or there was no finished run to grade.
    #[error("The batch has no such trial.")]
    NoSuchTrial,
    /// The run needed a request beyond its budget.
    #[error("The budget of requests is spent.")]
    Budget,
}

impl Runner {
    /// Runs and grades the trial at `slot`. Dropping the future stops the trial.
    ///
    /// A run in which the server really failed is thrown away and made again, whichever policy it was under. It only
    /// counts if the model may be the cause, it happens every time, and the server answers a greeting in between.
    pub async fn trial(&self, batch: &Batch, slot: TrialId) -> Result<Trial, TrialError> {
        let (model, mut tries) = (batch.model_of(slot.arm), 0);
        loop {
            let scenarios = batch.scenarios(slot).ok_or(TrialError::NoSuchTrial)?;
            let request = |scenario| RunRequest { scenario, model: model.clone(), origin: Origin::Asked };
            let requests = scenarios.into_iter().map(request).collect();
            let conversation = self.play(Conversation::default(), requests, None).await;
            let trial = batch.grade(slot, conversation).ok_or(TrialError::NoSuchTrial)?;
            let Some(error) = trial.conversation.runs().iter().find_map(|run| real_failures(run).last()).cloned()
            else {
                return Ok(trial);
            };
            tries += 1;
            self.clock.sleep(PAUSE).await;
            self.health_check(model, batch.base.policy.limits).await.map_err(TrialError::Server)?;
            if tries == TRIES {
                return if blame(error.kind) == Blame::Either { Ok(trial) } else { Err(TrialError::Server(error)) };
            }
        }
    }

    /// Takes the open run of `begun` to its end. With `replies`, a request that has been answered before is not sent.
    pub async fn finish(
        &self,
        begun: Conversation,
        replies: Option<&Rc<ResponseCache>>,
    ) -> Result<Conversation, TrialError> {
        let before = begun.runs().last().map_or(0, |run| real_failures(run).count());
        let finished = self.play(begun, Vec::new(), replies).await;
        if replies.is_some_and(|replies| replies.take_refusal()) {
            return Err(TrialError::Budget);
        }
        match finished.runs().last().and_then(|run| real_failures(run).skip(before).last()) {
            Some(error) => Err(TrialError::Server(error.clone())),
            None => Ok(finished),
        }
    }

    /// Makes the runs on a simulated clock where it can, since the demo model's pauses, the backoffs and the staged
    /// faults need not take real time.
    async fn play(
        &self,
        begun: Conversation,
        requests: Vec<RunRequest>,
        cache: Option<&Rc<ResponseCache>>,
    ) -> Conversation {
        let asked = requests.first().map(|request| (request.model.demo, request.scenario.policy.limits));
        let resumed = begun.runs().last().map(|run| (run.start.model.demo, run.policy().limits));
        let Some((is_scripted, limits)) = asked.or(resumed) else { return Conversation::default() };
        let can_simulate = (is_scripted || cache.is_some()) && self.world.servers.is_empty() && !self.world.live_data;
        let start = begun.entries().last().map_or(self.clock.now(), |entry| entry.at);
        let simulated = can_simulate.then(|| Rc::new(SimulatedClock::starting_at(start)));
        let (mut clock, mut sandbox) = (self.clock.clone(), self.sandbox.clone());
        if let Some(simulated) = &simulated {
            let limit = Duration::from_secs(limits.tool_timeout_s.into());
            sandbox = Rc::new(PausingSandbox { inner: sandbox, simulated: simulated.clone(), real: clock, limit });
            clock = simulated.clone();
        }
        let mut transport = (self.connect)(&clock);
        if let Some(replies) = cache.cloned() {
            let (paused, limit) =
                (simulated.clone().filter(|_| !is_scripted), Duration::from_secs(limits.first_byte_s.into()));
            transport =
                Rc::new(CachingTransport { inner: transport, replies, paused, real: self.clock.clone(), limit });
        }
        let agent = Agent { transport, clock, user: self.user.clone(), world: self.world.clone(), sandbox };
        // The future is boxed, so that the page holds one copy of the loop.
        let done = converse(&agent, begun, requests).boxed_local();
        match simulated {
            Some(simulated) => simulated.drive(done).await,
            None => done.await,
        }
    }

    /// Sends the smallest request that shows whether the server and its model work at all.
    async fn health_check(&self, model: &ModelSetup, limits: Limits) -> Result<(), ModelError> {
        let model = ModelSetup { reply_tokens: 1, ..model.clone() };
        let prompt = Prompt { messages: vec![Message::saying(Role::User, "Hello.")], ..Prompt::default() };
        limits
            .completions((self.connect)(&self.clock).as_ref(), self.clock.as_ref(), &model)
            .complete(&prompt)
            .await
            .map(drop)
    }
}

/// Runs the trials of `trial_ids`, so many at a time, and yields each as it finishes. `runners` has one runner for each
/// arm.
pub fn trials<'a>(
    runners: &'a [Runner],
    batch: &'a Batch,
    trial_ids: Vec<TrialId>,
    at_once: usize,
) -> LocalBoxStream<'a, Result<Trial, TrialError>> {
    let trial = move |slot: TrialId| async move {
        runners.get(slot.arm).ok_or(TrialError::NoSuchTrial)?.trial(batch, slot).await
    };
    stream::iter(trial_ids).map(trial).buffer_unordered(at_once.max(1)).boxed_local()
}

/// Has `agent` answer each of `requests` in turn, or resume the open run of `begun` if there are none.
async fn converse(agent: &Agent, begun: Conversation, requests: Vec<RunRequest>) -> Conversation {
    let conversation = Rc::new(RefCell::new(begun.shifted_to(agent.clock.now())));
    let journal = Journal::new(conversation.clone(), agent.clock.clone(), Rc::new(()));
    if requests.is_empty() {
        agent.resume(&journal, pending().boxed_local()).await;
    }
    for request in requests {
        agent.run(request, &journal, pending().boxed_local()).await;
    }
    conversation.take()
}

/// A real sandbox in a simulated run, whose clock stands still while a body runs. A body that really outlasts the
/// timeout then meets it on the simulated clock.
struct PausingSandbox {
    inner: Rc<dyn Sandbox>,
    simulated: Rc<SimulatedClock>,
    real: Rc<dyn Clock>,
    limit: Duration,
}

impl Sandbox for PausingSandbox {
    fn run<'a>(&'a self, script: Script<'a>) -> LocalBoxFuture<'a, TextResult> {
        Box::pin(async move {
            match self.simulated.pausing(timeout(self.real.as_ref(), self.limit, self.inner.run(script))).await {
                Some(outcome) => outcome,
                None => pending().await,
            }
        })
    }
}

#[derive(PartialEq)]
enum Blame {
    Model,
    Server,
    /// A server also fails this way on something that the model wrote.
    Either,
}

fn blame(kind: ModelErrorKind) -> Blame {
    use ModelErrorKind::*;
    match kind {
        Overflow | UnparsedCall | Repeating => Blame::Model,
        Crashed | CutShort | Garbled => Blame::Either,
        Unreachable | Busy | NoFirstByte | Stalled | OutOfMemory | ModelMissing | NoTools | NoThinking | Refused
        | BadRequest => Blame::Server,
    }
}

/// Lists the failed requests that were neither staged nor plainly the model's doing.
fn real_failures(run: &Run) -> impl Iterator<Item = &ModelError> {
    let failed = run.iterations.iter().flat_map(|iteration| &iteration.failed_requests).map(|(_, failed)| failed);
    let unstaged = failed.filter(|failed| failed.injected.iter().all(|fault| fault.layer() != Layer::Server));
    let forced_call =
        run.iterations.iter().filter_map(|iteration| iteration.forced_call.as_ref()?.response.as_ref().err());
    // A server may only refuse the schema of a forced call.
    let forced_call = forced_call.filter(|error| error.kind.is_transient());
    forced_call.chain(unstaged.map(|failed| &failed.error)).filter(|error| blame(error.kind) != Blame::Model)
}
