//! Runs saved tests one after another, and keeps the last result of each until the page is left.

use std::sync::Arc;

use futures::FutureExt;
use leptos::prelude::*;
use rebound_core::config::Policy;
use rebound_demo::sample::catalogue;
use rebound_eval::suite::Suite;
use rebound_eval::trials::questions::Question;
use rebound_eval::trials::results::Results;

use crate::features::background_job::BackgroundJob;
use crate::features::model_server::Connection;
use crate::features::runs::{Pane, unattended_runner};
use crate::features::tools::ToolStore;

/// One test with all that its result depends on, so that a result is never shown for a test that has changed since.
#[derive(Clone, PartialEq)]
pub struct TestKey {
    suite: String,
    policy: Option<Policy>,
    test: Question,
}

impl TestKey {
    /// Makes the key of one of a suite's tests. The test's name plays no part.
    pub fn of(suite: &Suite, test: &Question) -> Self {
        let test = Question { name: String::new(), ..test.clone() };
        Self { suite: suite.world.name.clone(), policy: suite.policy.clone(), test }
    }
}

/// The state of the Tests page.
pub struct Tests {
    /// The job that runs tests.
    pub job: BackgroundJob,
    /// The test that is being run.
    pub running: RwSignal<Option<TestKey>>,
    /// The name of a suite, and the test of it that is unfolded.
    pub open: RwSignal<Option<(String, Question)>>,
    /// The pane that shows the run of the unfolded test.
    pub pane: Pane,
    results: RwSignal<Vec<(TestKey, Arc<Results>)>>,
    tool_store: &'static ToolStore,
    connection: &'static Connection,
}

impl Tests {
    /// Makes the state, with no results yet.
    pub fn new(tool_store: &'static ToolStore, connection: &'static Connection) -> Self {
        let (job, running, open, results) = Default::default();
        Self { job, running, open, pane: Pane::new(), results, tool_store, connection }
    }

    /// Gives the last result of a test, which is a batch of one trial.
    pub fn result(&self, key: &TestKey) -> Option<Arc<Results>> {
        self.results.with(|results| results.iter().find(|(other, _)| other == key).map(|(_, result)| result.clone()))
    }

    /// Runs these tests of a suite once each on the model in use, or says why it cannot.
    pub fn run(&'static self, suite: Suite, tests: Vec<Question>) -> Result<(), String> {
        let model = self.connection.model().ok_or("no model is connected")?;
        if let Some(tool) = suite.world.tools.iter().find(|tool| !self.tool_store.is_trusted(tool)) {
            return Err(format!("{} has code that you have not allowed yet", tool.name));
        }
        let tools = suite.tool_names();
        tests
            .iter()
            .try_for_each(|test| test.check_tool_names(&tools).map_err(|it| format!("in “{}”, {it}", test.title())))?;
        let runner = unattended_runner(self.connection.connect(&model), Vec::new());
        let keys: Vec<TestKey> = tests.iter().map(|test| TestKey::of(&suite, test)).collect();
        self.results.update(|results| results.retain(|(key, _)| !keys.contains(key)));
        let work = async move {
            for (test, key) in tests.iter().zip(keys) {
                self.running.set(Some(key.clone()));
                let mut result = Results::new(suite.batch_of(test, model.clone(), &catalogue()));
                for trial_id in result.pending() {
                    result.add(runner.trial(&result.batch, trial_id).await?);
                }
                self.results.update(|results| results.push((key, Arc::new(result))));
                BackgroundJob::yield_to_page().await;
            }
            Ok(())
        };
        self.job.start(work.boxed_local());
        Ok(())
    }
}
