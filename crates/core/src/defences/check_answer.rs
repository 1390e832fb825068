//! Sends a draft back when the trace contradicts it. Where it cannot tell, the value is only marked.

use std::sync::Arc;

use super::{About, Concern, Hooks, digest};
use crate::checks::answer_problems;
use crate::grounding;
use crate::trace::{Failure, Outcome, RejectionReason, Run};

const EXPLANATION: &str = "An answer that contradicts the results, or ignores them all, is drafted again.";

/// The hooks of Check the answer.
pub struct CheckAnswer;

impl Hooks for CheckAnswer {
    fn about(&self) -> About {
        About { works_in_proxy: true, ..About::new(Concern::WrongAnswer, "Check the answer", EXPLANATION) }
    }

    fn check_answer(&self, runs: &[Arc<Run>], draft: &str) -> Option<RejectionReason> {
        answer_problems::find(runs, draft, &grounding::claims(runs, draft)).map(RejectionReason::Answer)
    }

    fn correct(&self, run: &Run, _rejection: &RejectionReason) -> Option<String> {
        Some(digest::request_for_answer(run))
    }

    /// It also gives up when a draft is the same as the one before, and nothing different is left to try.
    fn give_up(&self, run: &Run, rejection: &RejectionReason, rejections: usize) -> Option<Outcome> {
        if rejections > run.policy().limits.redrafts as usize {
            return Some(Outcome::Failed(Failure::Reply(rejection.clone())));
        }
        let [.., before, last] = run.iterations.as_slice() else { return None };
        (last.repeats_draft_of(before) && (last.options.from_digest || !run.policy().uses_digests()))
            .then_some(Outcome::Capped)
    }
}
