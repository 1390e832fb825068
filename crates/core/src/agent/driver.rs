//! Does what `next_step` says, and records what came of it.

use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, ready, select};

use super::defences::retry;
use super::step::{Step, next_step};
use crate::base::Transport;
use crate::base::time::{Clock, millis};
use crate::faults::{Dice, FaultyModel, Injector};
use crate::model::chat::Chat;
use crate::scenario::{Outage, Policy, Scenario};
use crate::tools::memory::Memory;
use crate::tools::{Dispatcher, Extras, Toolbox};
use crate::trace::{
    Choice, Ending, Event, FailedRequest, Journal, ModelErrorKind, ModelSetup, Origin, RunStart, history,
};

/// Whoever is watching the run.
pub trait User {
    /// What to do about a tool that stays unavailable.
    fn choose(&self) -> LocalBoxFuture<'static, Choice>;

    /// The outage toggle as it is now, if it can be flipped during this run.
    fn outage(&self) -> Option<Outage> {
        None
    }
}

/// Nobody is watching, as in a trial.
pub struct Absent;

impl User for Absent {
    fn choose(&self) -> LocalBoxFuture<'static, Choice> {
        ready(Choice::Skip).boxed_local()
    }
}

pub struct Agent {
    pub transport: Rc<dyn Transport>,
    pub clock: Rc<dyn Clock>,
    pub user: Rc<dyn User>,
    pub extras: Extras,
}

/// What one run is to do.
#[derive(Clone)]
pub struct Job {
    pub scenario: Scenario,
    pub model: ModelSetup,
    pub origin: Origin,
    /// `None` when memory is off.
    pub memory: Option<Memory>,
}

impl Agent {
    /// Adds one run to the journal. It always ends with a closing event, also when `stop` comes first.
    pub async fn run(&self, job: Job, journal: &Journal, stop: impl Future<Output = ()>) {
        let Job { scenario, model, origin, memory } = job;
        let tools = Toolbox::new(&scenario, &self.clock, &self.extras);
        journal.record(Event::RunStarted(Box::new(RunStart {
            scenario: scenario.clone(),
            origin,
            model: model.clone(),
            system: memory.as_ref().map_or_else(|| scenario.system.clone(), |memory| memory.added_to(&scenario.system)),
            memory: memory.map(|memory| memory.entries),
            live_data: self.extras.live.is_some(),
            tools: tools.specs().cloned().collect(),
        })));

        let (policy, clock) = (&scenario.policy, self.clock.as_ref());
        let injector = Rc::new(Injector::new(&scenario, self.user.clone()));
        let transport = FaultyModel::new(self.transport.clone(), injector.clone());
        let seconds = |limit: u32| Duration::from_secs(limit.into());
        let (first_byte, silence) = (seconds(policy.limits.first_byte_s), seconds(policy.limits.silence_s));
        let driver = Driver {
            chat: Chat { transport: &transport, clock, model: &model, first_byte, silence },
            dispatcher: Dispatcher {
                tools: &tools,
                policy,
                injector: &injector,
                user: self.user.as_ref(),
                clock,
                journal,
            },
            dice: Dice(scenario.seed),
            injector: &injector,
            policy,
            journal,
        };
        // Losing the race drops the work, which aborts its request.
        let ending = match select(pin!(stop), Box::pin(driver.drive())).await {
            Either::Left(_) => Ending::Stopped { partial: journal.take_partial() },
            Either::Right((ending, _)) => ending,
        };
        journal.close(ending);
    }
}

struct Driver<'a> {
    chat: Chat<'a>,
    dispatcher: Dispatcher<'a>,
    dice: Dice,
    injector: &'a Injector,
    policy: &'a Policy,
    journal: &'a Journal,
}

impl Driver<'_> {
    async fn drive(&self) -> Ending {
        loop {
            let step = next_step(self.journal.conversation().runs());
            match step {
                Some(Step::BeginIteration(plan)) => self.journal.record(Event::IterationStarted(plan)),
                Some(Step::AskModel) => self.ask_model().await,
                Some(Step::CallTool(call)) => {
                    self.journal.record(Event::CallStarted);
                    let result = self.dispatcher.dispatch(&call).await;
                    self.journal.record(Event::CallFinished(result));
                }
                Some(Step::Reject(flaw)) => self.journal.record(Event::ReplyRejected(flaw)),
                Some(Step::Finish(ending)) => return ending,
                None => return Ending::Interrupted,
            }
        }
    }

    /// One attempt, and the wait before the next if there is to be one.
    async fn ask_model(&self) {
        let (iteration, attempt, request) = {
            let conversation = self.journal.conversation();
            let iterations = conversation.open_run().map(|run| run.iterations.as_slice()).unwrap_or_default();
            let iteration = iterations.len().saturating_sub(1);
            let attempt = iterations.last().map_or(0, |last| last.failed_requests.len() as u32);
            (iteration, attempt, history::request(conversation.runs(), iteration))
        };
        let Some(request) = request else { return self.journal.close(Ending::Interrupted) };
        let outcome = self.chat.ask(&request, &|piece| self.journal.stream(piece)).await;
        let injected = self.injector.take_struck();
        let error = match outcome {
            Ok(reply) => return self.journal.record(Event::Replied { reply, injected }),
            Err(error) => error,
        };
        let (kind, stated) = (error.kind, error.retry_after_s.map(|seconds| Duration::from_secs(seconds.into())));
        let roll = self.dice.roll(&format!("request jitter {iteration} {attempt}"));
        let wait = retry::wait(self.policy, attempt, stated, roll).filter(|_| kind.is_transient());
        let partial = self.journal.take_partial();
        self.journal.record(Event::RequestFailed(FailedRequest {
            error,
            partial,
            injected,
            retry_in_ms: wait.map(millis),
        }));
        if kind == ModelErrorKind::UnparsedCall {
            self.chat.recover_from_parser_error().await;
        }
        if let Some(wait) = wait {
            self.chat.clock.sleep(wait).await;
        }
    }
}
