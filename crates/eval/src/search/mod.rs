//! Searches for what breaks a run that went well. It tries the run again under each fault at each call, and then under
//! pairs of faults.

mod probes;
mod shrink_and_cure;

use std::rc::Rc;
use std::sync::Arc;

pub use probes::Probe;
use rebound_core::config::Fault;
use rebound_core::faults::KeyedRng;
use rebound_core::trace::{Conversation, Run, StepIndex};
use rebound_core::verdict::Verdict;
pub use shrink_and_cure::{Cure, Diagnosis};

use crate::trials::response_cache::ResponseCache;
use crate::trials::runner::{Runner, TrialError};

const MAX_PAIRS: usize = 40;

/// The plan of a search, with what it has found so far.
#[derive(Clone, Debug, PartialEq)]
pub struct FaultMap {
    /// The steps at which faults are aimed: the calls, and then the answer.
    pub rows: Vec<StepIndex>,
    /// Every single fault that is to be tried.
    pub probes: Vec<Probe>,
    /// The finished reruns: one for each of `probes` in turn, and then the pairs.
    pub cases: Vec<SearchCase>,
    /// The number of requests that the run itself took.
    requests: usize,
}

/// One rerun under one or two faults.
#[derive(Clone, Debug, PartialEq)]
pub struct SearchCase {
    /// The faults that were staged.
    pub probes: Vec<Probe>,
    /// The conversation, whose last run is the rerun.
    pub conversation: Arc<Conversation>,
    /// How the rerun went. It is `None` if a fault found nothing to strike, such as a number to put in quotes.
    pub verdict: Option<Verdict>,
}

impl SearchCase {
    /// Tells whether the faults struck and the rerun went badly.
    pub fn breaks(&self) -> bool {
        self.verdict.is_some_and(|verdict| !verdict.is_good())
    }
}

/// Tells whether a run can be searched. It must have made a call, be Rebound's own, and hold no text that the user
/// wrote into a fork. A search runs the calls many times over, so none of them may have changed the real world.
pub fn can_search(run: &Run) -> bool {
    let is_real = |call| run.metadata_of(call).is_some_and(|metadata| metadata.server.is_some());
    let has_really_acted = run.side_effects().any(|(call, _)| is_real(call.invocation()));
    let is_edited = run.start.fork.as_ref().is_some_and(|fork| fork.edited.is_user_written());
    run.calls().next().is_some() && !run.is_external() && !is_edited && !has_really_acted
}

impl FaultMap {
    /// Plans a search of the last run of `base`.
    pub fn of(base: &Conversation) -> Self {
        let (rows, probes) = probes::of(base);
        Self { rows, probes, cases: Vec::new(), requests: base.runs().last().map_or(0, |run| run.cost().requests) }
    }

    /// Suggests a budget of requests: half of what the cases would take from the top, were each as long as the run
    /// itself.
    pub fn usual_budget(&self) -> usize {
        (self.probes.len() + MAX_PAIRS) * self.requests / 2
    }

    /// Counts the requests that the cases so far would have taken, had each been run from the top.
    pub fn requests_from_the_top(&self) -> usize {
        self.cases.iter().filter_map(|case| case.conversation.runs().last()).map(|run| run.cost().requests).sum()
    }

    /// Gives the finished cases that had two faults.
    pub fn pairs(&self) -> &[SearchCase] {
        self.cases.get(self.probes.len()..).unwrap_or_default()
    }

    /// Gives the faults of the next case, or `None` when the search is done.
    pub fn next(&self) -> Option<Vec<Probe>> {
        match self.probes.get(self.cases.len()) {
            Some(probe) => Some(vec![probe.clone()]),
            None => self.planned_pairs().into_iter().nth(self.pairs().len()),
        }
    }

    /// Pairs up the faults that the run gets past one at a time, in an order that is mixed and always the same.
    fn planned_pairs(&self) -> Vec<Vec<Probe>> {
        let survived = self.probes.iter().zip(&self.cases).filter(|(_, case)| case.verdict == Some(Verdict::Recovered));
        let survived: Vec<&Probe> = survived.map(|(probe, _)| probe).collect();
        let mut pairs: Vec<[&Probe; 2]> = Vec::new();
        for draw in 0..MAX_PAIRS * 10 {
            let pick = |side: u32| KeyedRng(side).number(&draw.to_string()) as usize % survived.len().max(1);
            let Some((one, other)) = survived.get(pick(0).min(pick(1))).zip(survived.get(pick(0).max(pick(1)))) else {
                break;
            };
            if one.fault.kind != other.fault.kind && !pairs.contains(&[one, other]) {
                pairs.push([one, other]);
            }
        }
        pairs.into_iter().take(MAX_PAIRS).map(|pair| pair.map(Probe::clone).into()).collect()
    }
}

/// Runs the cases of a [`FaultMap`], and diagnoses those that fail.
pub struct FaultSearch {
    runner: Runner,
    base: Conversation,
    /// The model's replies so far, with the count and the budget of new requests.
    pub replies: Rc<ResponseCache>,
}

impl FaultSearch {
    /// Prepares to search the last run of `base`, sending at most `budget` requests to the model.
    pub fn new(runner: Runner, base: Conversation, budget: usize) -> Self {
        Self { replies: Rc::new(ResponseCache::of(base.runs(), budget)), runner, base }
    }

    /// Reruns the run under these faults. It starts where the first of them is due, and all before that is copied.
    pub async fn case(&self, probes: Vec<Probe>) -> Result<SearchCase, TrialError> {
        let unchanged = probes.iter().map(|probe| probe.unchanged).min().ok_or(TrialError::NoSuchTrial)?;
        let begun = self.base.after_events(unchanged).restarted(|start| {
            start.fork = None;
            start.scenario.faults.extend(probes.iter().map(|probe| probe.fault.clone()));
        });
        let conversation = self.runner.finish(begun, Some(&self.replies)).await?;
        let struck = conversation.runs().last().map(|run| run.annotations().injected).unwrap_or_default();
        let has_struck = |fault: &Fault| struck.contains(&fault.kind);
        let verdict = conversation.verdict().filter(|_| probes.iter().all(|probe| has_struck(&probe.fault)));
        Ok(SearchCase { probes, conversation: Arc::new(conversation), verdict })
    }
}
