//! Plans and scores an attempt at a challenge, which is a lesson whose goal must be met on many seeds.

use rebound_core::config::Policy;
use rebound_eval::trials::batch::{Batch, Trial};
use rebound_eval::trials::questions::Question;
use rebound_llm::ModelSetup;

use super::{Challenge, Lesson};

/// How an attempt at a challenge went.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChallengeScore {
    /// The number of seeds on which the goal was met.
    pub met: usize,
    /// The number of requests that all the seeds took together.
    pub requests: usize,
    /// Whether the goal was met on every seed, within the budget.
    pub is_won: bool,
}

impl Challenge {
    /// Plans the trials of one attempt: the lesson's scenario under `policy`, once for each seed.
    pub fn batch(self, lesson: &Lesson, policy: Policy, model: ModelSetup) -> Batch {
        let base = lesson.scenario.clone();
        let questions = vec![Question { question: base.question.clone(), ..Question::default() }];
        Batch { questions, arms: vec![policy.into()], repeats: self.seeds, base, model }
    }

    /// Holds an attempt's trials against the lesson's goal and the budget.
    pub fn score(self, lesson: &Lesson, trials: &[Trial]) -> ChallengeScore {
        let met = trials.iter().filter(|trial| lesson.is_met_by(&trial.run)).count();
        let requests = trials.iter().map(|trial| trial.run.cost().requests).sum();
        ChallengeScore { met, requests, is_won: met == self.seeds && requests <= self.requests }
    }
}
