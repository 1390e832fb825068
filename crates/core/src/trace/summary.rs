//! Sums up a run or an iteration as values. Comparisons and grading decide on these, and `wording` words them.

use std::time::Duration;

use rebound_base::distinct;
use rebound_llm::{ModelErrorKind, Reply};

use super::{AnswerProblems, CallState, Iteration, OutcomeKind, RejectionReason, Run, StepIndex};
use crate::config::Fault;
use crate::defences::Defence;
use crate::faults::{FaultKind, Layer};
use crate::grounding::Claim;

/// What a run has used up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// How many iterations it had.
    pub iterations: usize,
    /// How many model requests it made, failed ones included.
    pub requests: usize,
    /// How many tokens its prompts and replies had together.
    pub tokens: u64,
    /// How long it took.
    pub time: Duration,
}

/// The faults that struck and the defences that acted, each once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    /// The faults, in the order in which they were found.
    pub injected: Vec<FaultKind>,
    /// The defences, in the order in which they were found.
    pub defences: Vec<Defence>,
}

/// What came of an iteration's request.
#[derive(Clone, Debug, PartialEq)]
pub enum ReplyKind {
    /// Nothing has come back.
    NoReply,
    /// The last attempt failed in this way.
    RequestFailed(ModelErrorKind),
    /// The reply is of no use, for this reason. A rejected draft's findings are left out.
    Rejected(RejectionReason),
    /// The reply led to calls.
    Calls,
    /// The reply is text that nothing has rejected.
    Answer,
}

/// What happened at one step, without the times, ids and token counts that differ in any two runs.
#[derive(Clone, Debug, PartialEq)]
pub enum StepSnapshot {
    /// The model was asked.
    Reply {
        /// What came of the request.
        reply_kind: ReplyKind,
        /// Whether the request offered tools.
        with_tools: bool,
        /// How often the request was sent again.
        retries: usize,
        /// The faults and defences that had a part in it.
        marks: Annotations,
        /// What the defences told the model in this request.
        told: NormalizedText,
    },
    /// A call was made.
    Call {
        /// The call as the model wrote it.
        asked: NormalizedText,
        /// Where the call stands.
        state: CallState,
        /// How often its tool was tried again.
        retries: usize,
        /// The faults and defences that had a part in it.
        marks: Annotations,
        /// What the model was told of its result.
        told: NormalizedText,
    },
    /// This run has no call at that step.
    NoCall,
    /// The run has no more steps. It ended in this way, or is still going if there is `None`.
    Ended(Option<OutcomeKind>),
    /// The run gave this answer.
    Answer(NormalizedText),
}

/// A step at which two runs differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// Where the step is.
    pub step_index: StepIndex,
    /// What happened there, in a run and in its rerun.
    pub sides: [StepSnapshot; 2],
}

/// A text that equals another which differs only in what moves on between two runs.
#[derive(Clone, Debug)]
pub struct NormalizedText {
    /// The text as it was.
    pub shown: String,
    /// The text without the parts that move on, which alone decides about equality.
    pub compared: String,
}

impl PartialEq for NormalizedText {
    fn eq(&self, other: &Self) -> bool {
        self.compared == other.compared
    }
}

impl Run {
    /// Adds up what it has used so far.
    pub fn cost(&self) -> Cost {
        let replies = || self.iterations.iter().filter_map(|iteration| iteration.reply.as_ref());
        let forced_call = || self.iterations.iter().filter_map(|iteration| iteration.forced_call.as_ref());
        let failed: usize = self.iterations.iter().map(|iteration| iteration.failed_requests.len()).sum();
        Cost {
            iterations: self.iterations.len(),
            requests: replies().count() + failed + forced_call().count(),
            tokens: replies().chain(forced_call().flat_map(|it| &it.response)).map(Reply::tokens).sum(),
            time: self.duration(),
        }
    }

    /// Whether its last request failed because a staged fault stood in for the server.
    pub fn ended_on_a_staged_request(&self) -> bool {
        let last = self.iterations.last().and_then(|iteration| iteration.failed_requests.last());
        last.is_some_and(|(_, failed)| failed.injected.iter().any(|fault| fault.layer() == Layer::Server))
    }

    /// Lists the faults that its scenario stages, and that have not struck in it.
    pub fn unstruck_faults(&self) -> Vec<&Fault> {
        let struck = self.annotations().injected;
        let has_struck = |fault: &Fault| match fault.kind.layer() {
            Layer::Tool => {
                self.calls().any(|it| it.injected().contains(&fault.kind) && fault.aims_at(&it.invocation().name))
            }
            Layer::Model | Layer::Server => struck.contains(&fault.kind),
        };
        self.start.scenario.faults.iter().filter(|fault| !has_struck(fault)).collect()
    }

    /// Gathers the faults and defences of all its iterations and calls.
    pub fn annotations(&self) -> Annotations {
        let mut all = Annotations::default();
        for own in self.iterations.iter().map(|iteration| iteration.annotations()) {
            all.injected.extend(own.injected);
            all.defences.extend(own.defences);
        }
        for call in self.calls() {
            all.injected.extend(call.injected());
            all.defences.extend(call.result.iter().flat_map(|result| &result.defences));
        }
        all.defences.extend((!self.reported_failures().is_empty()).then_some(Defence::ReportFailures));
        Annotations { injected: distinct(all.injected), defences: distinct(all.defences) }
    }
}

impl Iteration {
    /// Says what came of its request.
    pub fn reply_kind(&self) -> ReplyKind {
        let Some(reply) = &self.reply else {
            let last = self.failed_requests.last();
            return last.map_or(ReplyKind::NoReply, |(_, failed)| ReplyKind::RequestFailed(failed.error.kind));
        };
        match self.rejection.clone().or_else(|| RejectionReason::of(reply)) {
            Some(RejectionReason::Answer(_)) => ReplyKind::Rejected(RejectionReason::Answer(AnswerProblems::default())),
            Some(rejection) if self.calls.is_empty() => ReplyKind::Rejected(rejection),
            None if self.calls.is_empty() => ReplyKind::Answer,
            _ => ReplyKind::Calls,
        }
    }

    /// Counts how often the request was sent again.
    pub fn retries(&self) -> usize {
        self.failed_requests.iter().filter(|(_, failed)| failed.retry_in_ms.is_some()).count()
    }

    /// Gathers the faults and defences of its request and reply. Its calls carry their own.
    pub fn annotations(&self) -> Annotations {
        let in_requests = self.failed_requests.iter().flat_map(|(_, failed)| &failed.injected);
        let mut defences = Vec::new();
        defences.extend((self.retries() > 0).then_some(Defence::Retry));
        defences.extend(self.was_wrapped_up().then_some(Defence::BreakLoops));
        defences.extend(self.options.from_digest.then_some(Defence::Digest));
        defences.extend(self.forced_call.as_ref().map(|forced_call| forced_call.forced_request.note.defence));
        defences.extend(self.salvaged_by);
        defences.extend(self.rejection.as_ref().map(RejectionReason::defence));
        Annotations { injected: distinct(in_requests.chain(&self.injected).copied()), defences: distinct(defences) }
    }

    /// Whether Break loops took the tools away. A digest also goes without tools, but may be another defence's doing.
    fn was_wrapped_up(&self) -> bool {
        let options = &self.options;
        !options.with_tools
            && (!options.from_digest || options.notes.iter().any(|note| note.defence == Defence::BreakLoops))
    }
}

/// What an answer rests on. The first variant that applies counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grounding {
    /// The run made no call.
    NoCalls,
    /// So many values in the answer have no source.
    Unverified(usize),
    /// A call failed, and nothing made it good.
    Incomplete,
    /// A cached value stood in for a tool.
    Cached,
    /// The answer rests on fresh results alone.
    Results,
}

impl Grounding {
    /// Works out what the run's answer rests on. `claims` are the values in that answer.
    pub fn of(run: &Run, claims: &[Claim]) -> Self {
        match claims.iter().filter(|claim| claim.is_unverified()).count() {
            _ if run.calls().next().is_none() => Self::NoCalls,
            unverified @ 1.. => Self::Unverified(unverified),
            _ if !run.unrecovered_calls().is_empty() => Self::Incomplete,
            _ if run.calls().any(|call| call.state() == CallState::Cached) => Self::Cached,
            _ => Self::Results,
        }
    }
}
