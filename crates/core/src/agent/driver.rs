//! Drives the loop for Rebound's own agent, which runs each call through the tool pipeline.

use std::rc::Rc;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, select};
use rebound_base::time::Clock;
use rebound_llm::ModelSetup;
use rebound_llm::transport::Transport;

use super::history::FromTrace;
use super::{AgentLoop, ModelClient, World, Yield, relisting};
use crate::config::{Scenario, ToolCatalogue};
use crate::faults::Injector;
use crate::pipeline::{Runtime, ToolPipeline, User};
use crate::tools::custom::Sandbox;
use crate::tools::mcp::McpTools;
use crate::tools::{ToolRegistry, mcp};
use crate::trace::{Event, Journal, Origin, Outcome, RunStart};

/// An agent with its model, its tools and its user.
pub struct Agent {
    /// The way to the model's server.
    pub transport: Rc<dyn Transport>,
    /// The clock for all its waits.
    pub clock: Rc<dyn Clock>,
    /// Whoever can be asked for a decision.
    pub user: Rc<dyn User>,
    /// The tools that do not come from a scenario.
    pub world: World,
    /// Where the code of custom tools runs.
    pub sandbox: Rc<dyn Sandbox>,
}

/// What one run is to do.
#[derive(Clone)]
pub struct RunRequest {
    /// The question, and everything that it is asked under.
    pub scenario: Scenario,
    /// The model to ask.
    pub model: ModelSetup,
    /// How the run came about.
    pub origin: Origin,
}

impl Agent {
    /// Adds one run to the journal. It always ends with a closing event, also when `stop` comes first.
    pub async fn run(&self, request: RunRequest, journal: &Journal, stop: impl Future<Output = ()>) {
        let RunRequest { scenario, model, origin } = request;
        // Once it has come, it stays: Stop may come before the run has its first event.
        let stop = stop.shared();
        let (tools, notes, missing_servers) = self.load_tools(&scenario, stop.clone()).await;
        journal.record(Event::RunStarted(Arc::new(RunStart {
            system: self.world.system_message(&scenario.system),
            memory: self.world.remembered.clone(),
            live_data: self.world.live_data,
            tools: tools.offered().cloned().collect(),
            scenario,
            origin,
            model,
            notes,
            missing_servers,
            unread: Vec::new(),
            fork: None,
        })));
        self.run_loop(tools, journal, stop.boxed_local()).await;
    }

    /// Takes the journal's open run to its end. Nothing that it has already done is done again.
    pub async fn resume(&self, journal: &Journal, stop: impl Future<Output = ()>) {
        let Some(run) = journal.conversation().open_run().cloned() else { return };
        let stop = stop.shared();
        let (tools, ..) = self.load_tools(&run.start.scenario, stop.clone()).await;
        self.run_loop(tools, journal, stop.boxed_local()).await;
    }

    /// Gathers the run's tools. It also gives notes for the user on those of the servers, and the servers that are down.
    async fn load_tools(
        &self,
        scenario: &Scenario,
        stop: impl Future + Unpin,
    ) -> (ToolRegistry, Vec<String>, Vec<String>) {
        let mut tools = self.world.tools.for_scenario(scenario, &self.sandbox);
        let taken = tools.names().collect();
        let listing = mcp::list_all(&self.world.servers, taken, self.clock.as_ref()).boxed_local();
        let listed =
            if let Either::Left((listed, _)) = select(listing, stop).await { listed } else { McpTools::default() };
        listed.tools.into_iter().for_each(|tool| tools.add_with_rules(scenario, Rc::new(tool)));
        let notes = [listed.notes, scenario.invalid_rules(tools.specs())].concat();
        (tools, notes, listed.missing_servers)
    }

    async fn run_loop(&self, tools: ToolRegistry, journal: &Journal, stop: LocalBoxFuture<'_, ()>) {
        let Some(run) = journal.conversation().open_run().cloned() else { return };
        let (start, tools, clock) = (run.start.clone(), Rc::new(tools), self.clock.as_ref());
        let RunStart { scenario, model, .. } = &*start;
        tools.catch_up(journal.conversation().runs());
        let injector = &Rc::new(Injector::new(scenario, tools.clone()));
        injector.catch_up(&run);
        // A run that is taken up goes on with the tools that its model has been told of.
        let mut replaced = injector.replaced_tools();
        replaced.retain(|(old, _)| run.current_tools().iter().all(|tool| tool.name != *old));
        // While the run is shared, each event would have to copy it.
        drop(run);

        let completions = scenario.policy.limits.completions(self.transport.as_ref(), clock, model);
        let client = ModelClient { completions, injector, journal };
        let agent_loop = AgentLoop { client, history: &FromTrace };
        let work = async {
            let mut tools = tools.with_replaced(&replaced);
            loop {
                let runtime = Runtime { tools: &tools, scenario, injector, user: self.user.as_ref(), clock, journal };
                let pipeline = ToolPipeline::new(runtime);
                let relisted = loop {
                    match agent_loop.advance().await {
                        Yield::Call(call) => drop(pipeline.run(&call).await),
                        Yield::End(outcome) => return outcome,
                    }
                    if let Some(relisted) = relisting::changed_tools(&self.world, &runtime).await {
                        break relisted;
                    }
                };
                drop(pipeline);
                tools = relisted;
            }
        };
        // Losing the race drops the work, which aborts its request.
        let outcome = match select(stop, Box::pin(work)).await {
            Either::Left(_) => Outcome::Stopped { partial: journal.take_partial() },
            Either::Right((outcome, _)) => outcome,
        };
        journal.close(outcome);
    }
}
