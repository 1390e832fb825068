//! Does what `next_step` says, and records what came of it.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, ready, select};
use rebound_base::time::{Clock, millis};
use rebound_llm::transport::Transport;
use rebound_llm::{ModelSetup, Prompt, Reply, ToolCall, codec};

use super::model_client::ModelClient;
use super::step::{Step, next_step};
use super::{CallPlanner, World, history};
use crate::config::{Defence, FaultKind, Outage, Policy, Scenario, ToolCatalogue};
use crate::defences::check_replies::Repetition;
use crate::defences::{ask_for_call, retry};
use crate::faults::{FaultyModel, Injector, KeyedRng};
use crate::pipeline::ToolPipeline;
use crate::tools::custom::Sandbox;
use crate::tools::mcp::McpTools;
use crate::tools::{ToolRegistry, mcp};
use crate::trace::{
    Choice, Event, FailedRequest, ForcedCallRequest, ForcedCallResult, Journal, Origin, Outcome, RunStart, world_state,
};

/// Whoever is watching the run.
pub trait User {
    /// What to do about a tool that stays unavailable.
    fn choose(&self) -> LocalBoxFuture<'static, Choice>;

    /// Whether a call may change something. `None` if there is nobody to ask.
    fn consent(&self) -> Option<LocalBoxFuture<'static, Choice>> {
        None
    }

    /// The outage switch as it is now, if it can be flipped during this run.
    fn outage(&self) -> Option<Outage> {
        None
    }
}

/// Nobody is watching, as in a trial.
pub struct Unattended;

impl User for Unattended {
    fn choose(&self) -> LocalBoxFuture<'static, Choice> {
        ready(Choice::Skip).boxed_local()
    }
}

pub struct Agent {
    pub transport: Rc<dyn Transport>,
    pub clock: Rc<dyn Clock>,
    pub user: Rc<dyn User>,
    pub world: World,
    pub sandbox: Rc<dyn Sandbox>,
}

/// What one run is to do.
#[derive(Clone)]
pub struct RunRequest {
    pub scenario: Scenario,
    pub model: ModelSetup,
    pub origin: Origin,
}

impl Agent {
    /// Adds one run to the journal. It always ends with a closing event, also when `stop` comes first.
    pub async fn run(&self, job: RunRequest, journal: &Journal, stop: impl Future<Output = ()>) {
        let RunRequest { scenario, model, origin } = job;
        // Once it has come, it stays: Stop may come before the run has its first event.
        let stop = stop.shared();
        let (tools, notes) = self.load_tools(&scenario, stop.clone()).await;
        journal.record(Event::RunStarted(Arc::new(RunStart {
            system: self.world.system_message(&scenario.system),
            memory: self.world.remembered.clone(),
            live_data: self.world.live_data,
            tools: tools.offered().map(|(spec, _)| spec.clone()).collect(),
            scenario,
            origin,
            model,
            notes,
            fork: None,
        })));
        self.run_loop(tools, journal, stop.boxed_local()).await;
    }

    /// Takes the journal's open run to its end. Nothing that it has already done is done again.
    pub async fn resume(&self, journal: &Journal, stop: impl Future<Output = ()>) {
        let Some(run) = journal.conversation().open_run().cloned() else { return };
        let stop = stop.shared();
        let (tools, _) = self.load_tools(&run.start.scenario, stop.clone()).await;
        self.run_loop(tools, journal, stop.boxed_local()).await;
    }

    /// With what the user should know about the servers' tools.
    async fn load_tools(
        &self,
        scenario: &Scenario,
        stop: impl Future<Output = ()> + Unpin,
    ) -> (ToolRegistry, Vec<String>) {
        let mut tools = self.world.tools.for_scenario(scenario, &self.sandbox);
        let taken = tools.specs().iter().map(|spec| spec.name.clone()).collect();
        let listing = mcp::list_all(&self.world.servers, taken, self.clock.as_ref()).boxed_local();
        let offer =
            if let Either::Left((offer, _)) = select(listing, stop).await { offer } else { McpTools::default() };
        offer.tools.into_iter().for_each(|tool| tools.add_with_rules(scenario, Rc::new(tool)));
        let notes = [offer.notes, scenario.invalid_rules(tools.specs())].concat();
        (tools, notes)
    }

    async fn run_loop(&self, tools: ToolRegistry, journal: &Journal, stop: LocalBoxFuture<'_, ()>) {
        let Some(run) = journal.conversation().open_run().cloned() else { return };
        let (start, tools) = (run.start.clone(), Rc::new(tools));
        let RunStart { scenario, model, .. } = &*start;
        tools.state.replace(world_state::after(journal.conversation().runs()));
        let (policy, clock) = (&scenario.policy, self.clock.as_ref());
        let injector = Rc::new(Injector::new(scenario, tools.clone()));
        injector.catch_up(&run);
        // Or else each event would have to copy the run.
        drop(run);
        let transport = FaultyModel::new(self.transport.clone(), codec(model.dialect), injector.clone());

        let driver = Driver {
            chat: ModelClient::new(&transport, clock, model, policy.limits),
            unstaged: ModelClient::new(self.transport.as_ref(), clock, model, policy.limits),
            dispatcher: ToolPipeline {
                tools: &tools,
                policy,
                injector: &injector,
                user: self.user.as_ref(),
                clock,
                journal,
                head_starts: Default::default(),
            },
            reader: self.world.reader.as_ref(),
            question: &scenario.question,
            rng: KeyedRng(scenario.seed),
            injector: &injector,
            policy,
            clock,
            journal,
        };
        // Losing the race drops the work, which aborts its request.
        let ending = match select(stop, Box::pin(driver.drive())).await {
            Either::Left(_) => Outcome::Stopped { partial: journal.take_partial() },
            Either::Right((ending, _)) => ending,
        };
        journal.close(ending);
    }
}

struct Driver<'a> {
    chat: ModelClient<'a>,
    /// For invitations. They meet no faults, so that the other requests meet the same ones as under any policy.
    unstaged: ModelClient<'a>,
    dispatcher: ToolPipeline<'a>,
    reader: &'a dyn CallPlanner,
    question: &'a str,
    rng: KeyedRng,
    injector: &'a Injector,
    policy: &'a Policy,
    clock: &'a dyn Clock,
    journal: &'a Journal,
}

/// The request that is due. Both numbers count from 0.
struct Asking {
    prompt: Prompt,
    iteration: usize,
    attempt: u32,
}

impl Driver<'_> {
    async fn drive(&self) -> Outcome {
        loop {
            let step = next_step(self.journal.conversation().runs(), self.reader);
            match step {
                Some(Step::BeginIteration(plan)) => self.journal.record(Event::IterationStarted(plan)),
                Some(Step::AskModel) => self.ask_model().await,
                Some(Step::CallTool(call)) => {
                    self.journal.record(Event::CallStarted);
                    let result = self.dispatcher.dispatch_with_others(&call).await;
                    self.journal.record(Event::CallFinished(result));
                }
                Some(Step::ForceCall(forced_request)) => self.invite(forced_request).await,
                Some(Step::Reject(rejection)) => self.journal.record(Event::ReplyRejected(rejection)),
                Some(Step::Finish(ending)) => return ending,
                None => return Outcome::Interrupted,
            }
        }
    }

    /// One attempt, and the wait before the next if there is to be one.
    async fn ask_model(&self) {
        let Some(Asking { prompt, iteration, attempt }) = self.asking() else {
            return self.journal.close(Outcome::Interrupted);
        };
        let watch = self.policy.has(Defence::CheckReplies).then(|| Repetition::in_reply_to(self.question));
        let is_announced = Cell::new(false);
        let on_piece = |piece: &Reply| {
            // Every other fault of a request shows at once, with its outcome.
            if self.injector.struck().contains(&FaultKind::Stall) && !is_announced.replace(true) {
                self.journal.record(Event::Struck(FaultKind::Stall));
            }
            self.journal.stream(piece);
        };
        let outcome = self.chat.ask(&prompt, watch, &on_piece).await;
        let injected = self.injector.take_struck();
        let error = match outcome {
            Ok(reply) => return self.journal.record(Event::Replied { reply, injected }),
            Err(error) => error,
        };
        let stated = error.retry_after_s.map(|seconds| Duration::from_secs(seconds.into()));
        let roll = self.rng.roll(&format!("request jitter {iteration} {attempt}"));
        let wait = retry::wait(self.policy, attempt, stated, roll).filter(|_| error.kind.is_transient());
        let partial = self.journal.take_partial();
        let failed = FailedRequest { error: error.clone(), partial, injected, retry_in_ms: wait.map(millis) };
        self.journal.record(Event::RequestFailed(failed));
        self.chat.recover_from(&error).await;
        if let Some(wait) = wait {
            self.clock.sleep(wait).await;
        }
    }

    async fn invite(&self, forced_request: ForcedCallRequest) {
        let iteration = self.asking().map_or(0, |asking| asking.iteration);
        let prompt = history::inviting(self.journal.conversation().runs(), iteration, &forced_request);
        let Some(prompt) = prompt else { return self.journal.close(Outcome::Interrupted) };
        let response = self.unstaged.ask(&prompt, None, &|_| {}).await;
        if let Err(error) = &response {
            self.unstaged.recover_from(error).await;
        }
        let run = self.journal.conversation().open_run().cloned();
        let function =
            run.zip(response.as_ref().ok()).and_then(|(run, reply)| ask_for_call::read(&run, &forced_request, reply));
        let call = function.map(|function| ToolCall { id: format!("invited_{}", prompt.messages.len()), function });
        self.journal.record(Event::CallForced(Box::new(ForcedCallResult { forced_request, response, call })));
    }

    fn asking(&self) -> Option<Asking> {
        let conversation = self.journal.conversation();
        let (current, earlier) = conversation.open_run()?.iterations.split_last()?;
        let iteration = earlier.len();
        let prompt = history::prompt(conversation.runs(), iteration)?;
        Some(Asking { prompt, iteration, attempt: current.failed_requests.len() as u32 })
    }
}
