//! Sends a draft back when the trace contradicts it. Where it cannot tell, the value is only marked.

mod contradictions;
pub(super) mod ignored_results;

use std::sync::Arc;

use rebound_base::distinct;

use super::{About, Concern, Hooks, digest};
use crate::grounding::{self, Claim};
use crate::trace::{AnswerProblems, Failure, Outcome, RejectionReason, Run};

const MAX_LISTED: usize = 20;

const EXPLANATION: &str = "An answer that contradicts the results, or ignores them all, is drafted again.";

/// The hooks of Check the answer.
pub struct CheckAnswer;

impl Hooks for CheckAnswer {
    fn about(&self) -> About {
        About { works_in_proxy: true, ..About::new(Concern::WrongAnswer, "Check the answer", EXPLANATION) }
    }

    fn check_answer(&self, runs: &[Arc<Run>], draft: &str) -> Option<RejectionReason> {
        check(runs, draft).map(RejectionReason::Answer)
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

/// Says why `draft` cannot be the answer to the last of `runs`, or `None` if it may stand.
pub fn check(runs: &[Arc<Run>], draft: &str) -> Option<AnswerProblems> {
    let claims = grounding::claims(runs, draft);
    let contradictions = distinct(contradictions::find(runs, draft, &claims).into_iter().take(MAX_LISTED));
    let is_contradicted = |claim: &String| contradictions.iter().any(|it| it.claim == *claim);
    let unverified = claims.iter().filter(|claim| claim.is_unverified()).map(|Claim { mention, .. }| mention.cited());
    let unsupported = distinct(unverified.filter(|claim| !is_contradicted(claim)).take(MAX_LISTED));
    let ignored = if contradictions.is_empty() { ignored_results::ignored(runs, draft, &claims) } else { Vec::new() };
    let ignored = distinct(ignored.into_iter().map(|call| call.invocation().signature()).take(MAX_LISTED));
    let must_redraft = !contradictions.is_empty() || !ignored.is_empty();
    must_redraft.then_some(AnswerProblems { contradictions, unsupported, ignored, untried: Vec::new() })
}
