//! Asks for a lookup that the question plainly needs, where the world can read its own questions.

use std::sync::Arc;

use super::{About, Concern, ForcedCall, Hooks, ask_for_call};
use crate::agent::CallPlanner;
use crate::config::ToolSpec;
use crate::trace::Run;

const EXPLANATION: &str = "For the sample tools only: a lookup that an English question asks for is put to the model.";

/// The hooks of Read the question.
pub struct ReadQuestion;

impl Hooks for ReadQuestion {
    fn about(&self) -> About {
        About { goes_first: true, ..About::new(Concern::Stuck, "Read the question", EXPLANATION) }
    }

    fn force_call(&self, runs: &[Arc<Run>], planner: Option<&dyn CallPlanner>, draft: &str) -> Option<ForcedCall> {
        let run = runs.last().filter(|run| ask_for_call::may_ask(run, draft))?;
        let missing = planner?.missing_calls(runs).into_iter().next()?;
        let tools: Vec<&ToolSpec> = run.read_only_tools().filter(|tool| tool.name == missing.name).collect();
        let hint = format!(" It seems to need {} for {}.", missing.name, run.subject_of(&missing));
        ask_for_call::request(run, &tools.into(), &hint)
    }
}
