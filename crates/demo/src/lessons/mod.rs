//! Reads lessons, and checks a learner's runs against their goals.

pub mod challenge;
pub mod take_home;

use std::sync::Arc;

use rebound_base::distinct;
use rebound_base::versioned::{FileFormat, ReadError, damaged};
use rebound_core::config::{Policy, Scenario, ToolCatalogue};
use rebound_core::defences::Defence;
use rebound_core::faults::Layer;
use rebound_core::trace::{Failure, Outcome, Run};
use rebound_eval::grading::{self, Condition};
use serde::{Deserialize, Serialize};

/// The format of a lesson file.
pub const FORMAT: FileFormat = FileFormat { name: "lesson", version: 3, limit_mb: 1 };

/// A scenario with its text, and a goal that is checked from the trace.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Lesson {
    /// The name under which it is listed.
    pub title: String,
    /// The text that introduces its problem.
    pub explanation: String,
    /// The question that the learner answers before the first run. Only a challenge may lack it.
    pub prediction: Option<Prediction>,
    /// The seeds and the budget, if this lesson is a challenge.
    pub challenge: Option<Challenge>,
    /// The text that says what the learner is to change.
    pub task: String,
    /// The defences whose switches are in view. With none named, those that the goal names are.
    #[serde(default)]
    pub(crate) switches: Vec<Defence>,
    /// The question, faults and policy that the learner starts from.
    pub scenario: Scenario,
    /// The conditions that a run must all meet.
    pub goal: Vec<Condition>,
    /// The lesson's defence as a few lines of Python, which are only ever shown.
    pub python: Option<String>,
}

/// A question with several options, about what a lesson's scenario will do.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prediction {
    /// The question that the learner is asked.
    pub question: String,
    /// The answers to choose from.
    pub options: Vec<String>,
    /// The right answer, which is one of the options word for word.
    pub expected: String,
    /// The reason why that answer is right.
    pub because: String,
}

/// The terms of a challenge: its goal must be met on many seeds, within a budget of requests.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Challenge {
    /// The number of seeds on which the goal must be met.
    pub seeds: usize,
    /// The budget of requests, for all the seeds together.
    pub requests: usize,
}

/// How far a learner has come in one lesson.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LessonProgress {
    /// The option that the learner chose, once they have.
    pub predicted: Option<String>,
    /// Whether the scenario, as the lesson sets it, has run to its end. Only that tests the prediction.
    pub has_seen_outcome: bool,
    /// The learner's own policy. It is `None` until they change the lesson's.
    pub policy: Option<Policy>,
    /// Whether the learner has ever met the goal.
    pub passed: bool,
}

impl LessonProgress {
    /// Records what a finished run shows. A single run never passes a challenge.
    pub fn note(&mut self, lesson: &Lesson, run: &Arc<Run>) {
        self.has_seen_outcome |= lesson.is_played_by(run);
        self.passed |= lesson.challenge.is_none() && lesson.is_met_by(run);
    }
}

/// Reads and checks a lesson file.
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

    /// Whether `file` is this lesson. A shipped lesson's snippet is not in its file.
    pub fn is_same_as(&self, file: &Self) -> bool {
        *self == Self { python: file.python.clone().or_else(|| self.python.clone()), ..file.clone() }
    }

    /// Lists the defences whose switches matter in this lesson.
    pub fn switches(&self) -> Vec<Defence> {
        let named =
            self.goal.iter().filter_map(|it| if let Condition::Acted(defence) = it { Some(*defence) } else { None });
        distinct(if self.switches.is_empty() { named.collect() } else { self.switches.clone() })
    }

    /// Lists the tools that its faults or its goal name, and that its scenario lacks.
    pub fn missing_tools(&self, built_in: &dyn ToolCatalogue) -> Vec<&str> {
        let Scenario { own_tools, tools_off, .. } = &self.scenario;
        let exists = |tool: &String| {
            own_tools.iter().any(|it| it.name == *tool)
                || (built_in.metadata(tool).is_some() && !tools_off.contains(tool))
        };
        let in_goal =
            self.goal.iter().filter_map(|it| if let Condition::Effects { tool, .. } = it { Some(tool) } else { None });
        distinct(
            self.scenario
                .missing_targets(built_in)
                .into_iter()
                .chain(in_goal.filter(|tool| !exists(tool)).map(String::as_str)),
        )
    }

    /// Tells whether `run` had the lesson's own policy and was ended by the loop: not by Stop, and not by a server that
    /// really failed.
    fn is_played_by(&self, run: &Run) -> bool {
        let is_server_staged = run.annotations().injected.iter().any(|fault| fault.layer() == Layer::Server);
        let has_run_its_course = match &run.outcome {
            Some(Outcome::Failed(Failure::Request(_))) => is_server_staged,
            Some(Outcome::Answered { .. } | Outcome::Capped | Outcome::Failed(_)) => true,
            Some(Outcome::Stopped { .. } | Outcome::Interrupted | Outcome::Exported | Outcome::Unrecorded) | None => {
                false
            }
        };
        has_run_its_course && *run.policy() == self.scenario.policy
    }

    /// Tells whether `run` meets every condition of the goal.
    pub fn is_met_by(&self, run: &Arc<Run>) -> bool {
        self.goal.iter().all(|condition| condition.holds(run))
    }
}
