//! A lesson: a scenario, its text, and a goal that is checked from the trace.

pub mod challenge;

use std::sync::Arc;

use rebound_base::versioned::{FileFormat, ReadError, damaged};
use rebound_core::config::{Policy, Scenario, ToolCatalogue};
use rebound_core::faults::Layer;
use rebound_core::trace::{Failure, Outcome, Run};
use rebound_eval::grading;
use rebound_eval::grading::Condition;
use serde::{Deserialize, Serialize};

pub const FORMAT: FileFormat = FileFormat { name: "lesson", version: 3, limit_mb: 1 };

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Lesson {
    pub title: String,
    pub explanation: String,
    /// A lesson has this, and a challenge the next.
    pub prediction: Option<Prediction>,
    pub challenge: Option<Challenge>,
    /// What the learner is to change.
    pub task: String,
    pub scenario: Scenario,
    pub goal: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prediction {
    pub question: String,
    pub options: Vec<String>,
    /// One of the options, word for word.
    pub expected: String,
    pub because: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Challenge {
    pub seeds: usize,
    /// For all the seeds together.
    pub requests: usize,
}

/// How far a learner has come in one lesson.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LessonProgress {
    pub predicted: Option<String>,
    /// Whether the scenario, as the lesson sets it, has run to its end. Only that tests the prediction.
    pub has_seen_outcome: bool,
    /// `None` until the learner changes it.
    pub policy: Option<Policy>,
    pub passed: bool,
}

impl LessonProgress {
    pub fn note(&mut self, lesson: &Lesson, run: &Arc<Run>) {
        self.has_seen_outcome |= lesson.is_played_by(run);
        self.passed |= lesson.challenge.is_none() && lesson.is_met_by(run);
    }
}

pub fn read(text: &str, built_in: &dyn ToolCatalogue) -> Result<Lesson, ReadError> {
    let lesson = FORMAT.read_upgrading(text, |lesson: &mut Lesson| lesson.scenario.policy.upgrade_from_version_1())?;
    lesson.validate(built_in).map_err(damaged)?;
    Ok(lesson)
}

impl Lesson {
    fn validate(&self, built_in: &dyn ToolCatalogue) -> Result<(), String> {
        let is_amiss = |faulty: fn(&Prediction) -> bool| self.prediction.as_ref().is_some_and(faulty);
        let seeds = self.challenge.map_or(1, |challenge| challenge.seeds);
        let problems = [
            (self.title.trim().is_empty(), "its title is empty"),
            (self.scenario.question.trim().is_empty(), "its scenario has no question"),
            (!(1..=20).contains(&self.goal.len()), "its goal must have from 1 to 20 conditions"),
            (self.prediction.is_none() && self.challenge.is_none(), "it lacks \"prediction\""),
            (is_amiss(|it| !(2..=10).contains(&it.options.len())), "its prediction must have from 2 to 10 options"),
            (is_amiss(|it| !it.options.contains(&it.expected)), "the expected prediction is not one of the options"),
            (!(1..=100).contains(&seeds), "its challenge must have from 1 to 100 seeds"),
        ];
        if let Some((_, problem)) = problems.into_iter().find(|(found, _)| *found) {
            return Err(problem.into());
        }
        for condition in &self.goal {
            if let Condition::AnswerHas(pattern) | Condition::AnswerLacks(pattern) = condition {
                grading::validate(pattern)?;
            }
        }
        self.scenario.validate(built_in)
    }

    /// Under the lesson's own policy, and ended by the loop: not by Stop, and not by a server that really failed.
    fn is_played_by(&self, run: &Run) -> bool {
        let is_server_staged = run.annotations().injected.iter().any(|fault| fault.layer() == Layer::Server);
        let has_run_its_course = match &run.ending {
            Some(Outcome::Failed(Failure::Request(_))) => is_server_staged,
            Some(Outcome::Answered { .. } | Outcome::Capped | Outcome::Failed(_)) => true,
            Some(Outcome::Stopped { .. } | Outcome::Interrupted | Outcome::Exported | Outcome::Unrecorded) | None => {
                false
            }
        };
        has_run_its_course && *run.policy() == self.scenario.policy
    }

    pub fn is_met_by(&self, run: &Arc<Run>) -> bool {
        self.goal.iter().all(|condition| condition.holds(run))
    }
}
