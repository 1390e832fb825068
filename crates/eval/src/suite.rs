//! Reads and writes suite files.

use rebound_base::versioned::{FileFormat, ReadError, damaged, pretty};
use rebound_core::config::{Policy, Scenario, ToolCatalogue, WorldSpec};
use rebound_llm::ModelSetup;
use serde::{Deserialize, Serialize};

use crate::trials::batch::Batch;
use crate::trials::questions::{self, Question};

/// The format of a suite file.
pub const FORMAT: FileFormat = FileFormat { name: "suite", version: 2, limit_mb: 1 };

/// A world, and the tests that must hold in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    /// The tools, starting state and system prompt that every test runs with.
    pub world: WorldSpec,
    /// The defences and limits that its tests run under. With `None`, that is Guarded with the usual limits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,
    /// The tests. A file that only holds a world has none.
    #[serde(default)]
    pub cases: Vec<Question>,
}

impl Suite {
    /// Makes a suite that has only this world.
    pub fn of_world(world: WorldSpec) -> Self {
        Self { world, policy: None, cases: Vec::new() }
    }

    /// Plans one trial of a test in this suite's world, under its policy.
    pub fn batch_of(&self, test: &Question, model: ModelSetup, built_in: &dyn ToolCatalogue) -> Batch {
        let policy = self.policy.clone().unwrap_or_default();
        let mut base = Scenario { policy: policy.clone(), seed: 1, ..Scenario::default() };
        self.world.apply_to(&mut base, built_in);
        Batch { questions: vec![test.clone()], arms: vec![policy.into()], repeats: 1, base, model }
    }

    /// Lists the tools that its tests have.
    pub fn tool_names(&self) -> Vec<String> {
        self.world.built_in.iter().cloned().chain(self.world.tools.iter().map(|tool| tool.name.clone())).collect()
    }
}

/// Writes a suite as an indented file.
pub fn write(suite: &Suite) -> String {
    pretty(&FORMAT.wrap(suite))
}

/// Reads a suite file, and checks its world, its policy and its tests.
pub fn read(text: &str, built_in: &dyn ToolCatalogue) -> Result<Suite, ReadError> {
    let suite: Suite = FORMAT.read(text)?;
    suite.world.validate(built_in).map_err(damaged)?;
    suite.policy.iter().try_for_each(Policy::validate).map_err(damaged)?;
    if !suite.cases.is_empty() {
        questions::validate(&suite.cases, true, "test")?;
    }
    Ok(suite)
}
