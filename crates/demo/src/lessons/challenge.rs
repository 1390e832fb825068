//! A challenge: a lesson whose goal must be met on many seeds, within a budget of requests.

use rebound_core::config::Policy;
use rebound_eval::trials::batch::{Batch, Trial};
use rebound_eval::trials::questions::Question;
use rebound_llm::ModelSetup;

pub use super::Challenge;
use super::Lesson;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChallengeScore {
    pub met: usize,
    pub requests: usize,
    pub is_won: bool,
}

impl Challenge {
    pub fn batch(self, lesson: &Lesson, policy: Policy, model: ModelSetup) -> Batch {
        let base = lesson.scenario.clone();
        let questions = vec![Question { question: base.question.clone(), ..Question::default() }];
        Batch { questions, arms: vec![policy.into()], repeats: self.seeds, base, model }
    }

    pub fn score(self, lesson: &Lesson, trials: &[Trial]) -> ChallengeScore {
        let met = trials.iter().filter(|trial| lesson.is_met_by(&trial.run)).count();
        let requests = trials.iter().map(|trial| trial.run.cost().requests).sum();
        ChallengeScore { met, requests, is_won: met == self.seeds && requests <= self.requests }
    }
}
