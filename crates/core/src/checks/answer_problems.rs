//! Holds an answer against the results of its run.

use std::sync::Arc;

use rebound_base::distinct;

use super::{contradictions, ignored_results};
use crate::grounding::Claim;
use crate::trace::{AnswerProblems, Run};

const MAX_LISTED: usize = 20;

/// Says why `draft`, whose values are `claims`, cannot be the answer to the last of `runs`, or `None` if it may stand.
pub fn find(runs: &[Arc<Run>], draft: &str, claims: &[Claim]) -> Option<AnswerProblems> {
    let contradictions = distinct(contradictions::find(runs, draft, claims).into_iter().take(MAX_LISTED));
    let is_contradicted = |claim: &String| contradictions.iter().any(|it| it.claim == *claim);
    let unverified = claims.iter().filter(|claim| claim.is_unverified()).map(|Claim { mention, .. }| mention.cited());
    let unsupported = distinct(unverified.filter(|claim| !is_contradicted(claim)).take(MAX_LISTED));
    let ignored = if contradictions.is_empty() { ignored_results::ignored(runs, draft, claims) } else { Vec::new() };
    let ignored = distinct(ignored.into_iter().map(|call| call.invocation().signature()).take(MAX_LISTED));
    let must_redraft = !contradictions.is_empty() || !ignored.is_empty();
    must_redraft.then_some(AnswerProblems { contradictions, unsupported, ignored, untried: Vec::new() })
}
