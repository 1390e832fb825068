//! Runs a batch's trials, and keeps the server's failures apart from the policy's.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, pending};

use super::trials::{Batch, Slot, Trial};
use crate::agent::{Absent, Agent, Job, World};
use crate::base::Transport;
use crate::base::time::{Clock, SimulatedClock, within};
use crate::model::chat::Chat;
use crate::model::{Message, Prompt};
use crate::report::ending::failed_request;
use crate::scenario::Layer;
use crate::tools::ToolResult;
use crate::tools::own::{Sandbox, Script};
use crate::trace::{Conversation, Journal, ModelError, ModelErrorKind, ModelSetup, Origin, Run};

/// How often a trial is run before a server that keeps failing in it is given up on.
const TRIES: u32 = 3;
const PAUSE: Duration = Duration::from_secs(1);

/// Gives the model's transport, on the clock that a run uses.
pub type Connect = Box<dyn Fn(&Rc<dyn Clock>) -> Rc<dyn Transport>>;

pub struct Runner {
    pub world: World,
    pub sandbox: Rc<dyn Sandbox>,
    pub clock: Rc<dyn Clock>,
    pub connect: Connect,
}

/// Why a trial has no result. The batch cannot go on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Halt {
    #[error("{} That run is not counted, since it says nothing about its policy.", failed_request(.0))]
    Server(ModelError),
    #[error("The batch has no such trial.")]
    NoSuchTrial,
}

impl Runner {
    /// Dropping the future stops the trial.
    ///
    /// A run in which the server really failed is thrown away and made again, whichever policy it was under. It only
    /// counts if the model may be the cause, it happens every time, and the server answers a greeting in between.
    pub async fn trial(&self, batch: &Batch, slot: Slot) -> Result<Trial, Halt> {
        let mut tries = 0;
        loop {
            let conversation = self.play(batch, slot).await.ok_or(Halt::NoSuchTrial)?;
            let trial = batch.grade(slot, conversation).ok_or(Halt::NoSuchTrial)?;
            let Some(error) = real_failure(&trial.run).cloned() else { return Ok(trial) };
            tries += 1;
            self.clock.sleep(PAUSE).await;
            self.greet(batch).await.map_err(Halt::Server)?;
            if tries == TRIES {
                return if blame(error.kind) == Blame::Either { Ok(trial) } else { Err(Halt::Server(error)) };
            }
        }
    }

    /// In a conversation of its own.
    async fn play(&self, batch: &Batch, slot: Slot) -> Option<Conversation> {
        let job = Job { scenario: batch.scenario(slot)?, model: batch.model.clone(), origin: Origin::Asked };
        // The demo model's pauses, the backoffs and the staged faults need not take real time.
        if batch.model.demo && self.world.servers.is_empty() {
            let clock = Rc::new(SimulatedClock::starting_at(self.clock.now()));
            let limit = Duration::from_secs(job.scenario.policy.limits.tool_timeout_s.into());
            let sandbox =
                OffTheClock { inner: self.sandbox.clone(), simulated: clock.clone(), real: self.clock.clone(), limit };
            return Some(clock.drive(self.run(job, clock.clone(), Rc::new(sandbox))).await);
        }
        Some(self.run(job, self.clock.clone(), self.sandbox.clone()).await)
    }

    async fn run(&self, job: Job, clock: Rc<dyn Clock>, sandbox: Rc<dyn Sandbox>) -> Conversation {
        let conversation = Rc::new(RefCell::default());
        let journal = Journal::new(conversation.clone(), clock.clone(), Rc::new(()));
        let agent = Agent {
            transport: (self.connect)(&clock),
            clock,
            user: Rc::new(Absent),
            world: self.world.clone(),
            sandbox,
        };
        // Boxed, so that the page holds one copy of the loop.
        agent.run(job, &journal, pending().boxed_local()).boxed_local().await;
        conversation.take()
    }

    /// The smallest request that shows whether the server and its model work at all.
    async fn greet(&self, batch: &Batch) -> Result<(), ModelError> {
        let model = ModelSetup { reply_tokens: 1, ..batch.model.clone() };
        let prompt =
            Prompt { messages: vec![Message::User("Hello.".into())], tools: Vec::new(), format: None, seed: 0 };
        let transport = (self.connect)(&self.clock);
        let chat = Chat::new(transport.as_ref(), self.clock.as_ref(), &model, batch.base.policy.limits);
        chat.ask(&prompt, None, &|_| {}).await.map(drop)
    }
}

/// A real sandbox in a simulated run. A body that really outlasts the timeout then meets it on the simulated clock.
struct OffTheClock {
    inner: Rc<dyn Sandbox>,
    simulated: Rc<SimulatedClock>,
    real: Rc<dyn Clock>,
    limit: Duration,
}

impl Sandbox for OffTheClock {
    fn run<'a>(&'a self, script: Script<'a>) -> LocalBoxFuture<'a, ToolResult> {
        Box::pin(async move {
            match self.simulated.pausing(within(self.real.as_ref(), self.limit, self.inner.run(script))).await {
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

/// The last failed request that was neither staged nor plainly the model's doing.
fn real_failure(run: &Run) -> Option<&ModelError> {
    let failed = run.iterations.iter().flat_map(|iteration| &iteration.failed_requests).map(|(_, failed)| failed);
    let unstaged = failed.filter(|failed| failed.injected.iter().all(|fault| fault.layer() != Layer::Server));
    let invited = run.iterations.iter().filter_map(|iteration| iteration.invited.as_ref()?.response.as_ref().err());
    // A server may only refuse the schema of an invitation.
    let invited = invited.filter(|error| error.kind.is_transient());
    invited.chain(unstaged.map(|failed| &failed.error)).rfind(|error| blame(error.kind) != Blame::Model)
}
