//! What a run or an iteration amounts to, as values. Comparisons and grading decide on these, and `report` words them.

use std::time::Duration;

use rebound_base::distinct;
use rebound_llm::{ModelErrorKind, Reply};
use serde::{Deserialize, Serialize};

use super::{CallState, Findings, Flaw, Iteration, Outcome, Run};
use crate::config::{Defence, FaultKind};
use crate::grounding::Claim;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub iterations: usize,
    /// Model requests, failed ones included.
    pub requests: usize,
    /// Prompt and reply tokens.
    pub tokens: u64,
    pub time: Duration,
}

/// The faults that struck and the defences that acted, each once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    pub injected: Vec<FaultKind>,
    pub defences: Vec<Defence>,
}

/// What came of an iteration's request.
#[derive(Clone, Debug, PartialEq)]
pub enum Gist {
    NoReply,
    RequestFailed(ModelErrorKind),
    /// Only the kind of flaw: a rejected draft's findings are left out.
    Flawed(Flaw),
    Calls,
    Answer,
}

/// A card of a run. Positions are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spot {
    Iteration(usize),
    Call { iteration: usize, call: usize },
}

/// What happened at one spot, without the times, ids and token counts that differ in any two runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Moment {
    Reply {
        gist: Gist,
        with_tools: bool,
        retries: usize,
        marks: Marks,
        told: Masked,
    },
    Call {
        asked: Masked,
        state: CallState,
        retries: usize,
        marks: Marks,
        told: Masked,
    },
    NoCall,
    /// `None` for a run that is still going.
    Ended(Option<Outcome>),
    Answer(Masked),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub spot: Spot,
    /// What happened there, in a run and in its rerun.
    pub sides: [Moment; 2],
}

/// A text that equals another which differs only in what moves on between two runs.
#[derive(Clone, Debug)]
pub struct Masked {
    pub shown: String,
    pub compared: String,
}

impl PartialEq for Masked {
    fn eq(&self, other: &Self) -> bool {
        self.compared == other.compared
    }
}

impl Spot {
    pub fn iteration(self) -> usize {
        match self {
            Self::Iteration(iteration) | Self::Call { iteration, .. } => iteration,
        }
    }
}

impl Run {
    pub fn cost(&self) -> Cost {
        let replies = || self.iterations.iter().filter_map(|iteration| iteration.reply.as_ref());
        let invited = || self.iterations.iter().filter_map(|iteration| iteration.invited.as_ref());
        let failed: usize = self.iterations.iter().map(|iteration| iteration.failed_requests.len()).sum();
        Cost {
            iterations: self.iterations.len(),
            requests: replies().count() + failed + invited().count(),
            tokens: replies().chain(invited().flat_map(|it| &it.response)).map(Reply::tokens).sum(),
            time: self.duration(),
        }
    }

    pub fn marks(&self) -> Marks {
        let mut all = Marks::default();
        for marks in self.iterations.iter().map(|iteration| iteration.marks()) {
            all.injected.extend(marks.injected);
            all.defences.extend(marks.defences);
        }
        for call in self.calls() {
            all.injected.extend(call.injected());
            all.defences.extend(call.result.iter().flat_map(|result| &result.defences));
        }
        all.defences.extend((!self.reported_failures().is_empty()).then_some(Defence::ReportFailures));
        Marks { injected: distinct(all.injected), defences: distinct(all.defences) }
    }
}

impl Iteration {
    pub fn gist(&self) -> Gist {
        let Some(reply) = &self.reply else {
            return self
                .failed_requests
                .last()
                .map_or(Gist::NoReply, |(_, failed)| Gist::RequestFailed(failed.error.kind));
        };
        match self.rejection.clone().or_else(|| Flaw::of(reply)) {
            Some(Flaw::Answer(_)) => Gist::Flawed(Flaw::Answer(Findings::default())),
            Some(flaw) if self.calls.is_empty() => Gist::Flawed(flaw),
            None if self.calls.is_empty() => Gist::Answer,
            _ => Gist::Calls,
        }
    }

    /// How often the request was sent again.
    pub fn retries(&self) -> usize {
        self.failed_requests.iter().filter(|(_, failed)| failed.retry_in_ms.is_some()).count()
    }

    /// Those of its request and reply. Its calls carry their own.
    pub fn marks(&self) -> Marks {
        let in_requests = self.failed_requests.iter().flat_map(|(_, failed)| &failed.injected);
        let mut defences = Vec::new();
        if self.retries() > 0 {
            defences.push(Defence::Retry);
        }
        if self.was_wrapped_up() {
            defences.push(Defence::BreakLoops);
        }
        if self.plan.from_digest {
            defences.push(Defence::Digest);
        }
        defences.extend(self.invited.as_ref().map(|invited| invited.invitation.note.defence));
        defences.extend(self.rejection.as_ref().map(Flaw::defence));
        Marks { injected: distinct(in_requests.chain(&self.injected).copied()), defences: distinct(defences) }
    }

    /// A digest also goes without tools, but may be another defence's doing.
    fn was_wrapped_up(&self) -> bool {
        let plan = &self.plan;
        !plan.with_tools && (!plan.from_digest || plan.notes.iter().any(|note| note.defence == Defence::BreakLoops))
    }
}

/// What an answer rests on: the first that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backing {
    NoCalls,
    Unverified(usize),
    /// A call failed, and nothing made it good.
    Incomplete,
    Cached,
    Results,
}

impl Backing {
    /// `claims` are those of the run's answer.
    pub fn of(run: &Run, claims: &[Claim]) -> Self {
        match claims.iter().filter(|claim| claim.is_unverified()).count() {
            _ if run.calls().next().is_none() => Self::NoCalls,
            unverified @ 1.. => Self::Unverified(unverified),
            _ if !run.unmended_calls().is_empty() => Self::Incomplete,
            _ if run.calls().any(|call| call.state() == CallState::Cached) => Self::Cached,
            _ => Self::Results,
        }
    }
}
