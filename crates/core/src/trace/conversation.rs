//! Folds a conversation's events into runs.

use std::sync::Arc;

use rebound_base::text::clip;
use rebound_base::time::Timestamp;
use rebound_llm::ModelErrorKind;

use super::writes::first_try;
use super::{CallResult, Entry, Event, Failure, Origin, Outcome, Run, RunStart, StepIndex};
use crate::defences::Defence;
use crate::verdict::{self, CachedVerdict, Verdict, VerdictReasons};

/// A list of events, with the runs that they fold into.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    entries: Vec<Entry>,
    runs: Vec<Arc<Run>>,
    /// Where each run starts in `entries`.
    run_starts: Vec<usize>,
    /// For each run, its part in [`Self::overall_verdict`].
    verdicts: Vec<CachedVerdict>,
}

/// The error for an event that cannot follow those before it.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("event {position} cannot follow the events before it")]
pub struct OutOfOrder {
    /// The event's position, counted from 1.
    position: usize,
}

impl Conversation {
    /// Folds these events into a conversation.
    pub fn from_entries(entries: impl IntoIterator<Item = Entry>) -> Result<Self, OutOfOrder> {
        let mut conversation = Self::default();
        entries.into_iter().try_for_each(|entry| conversation.push(entry))?;
        Ok(conversation)
    }

    /// Adds one event. If it cannot follow those before it, nothing changes.
    pub fn push(&mut self, entry: Entry) -> Result<(), OutOfOrder> {
        let out_of_order = OutOfOrder { position: self.entries.len() + 1 };
        match (&entry.event, self.runs.last_mut().filter(|run| run.outcome.is_none())) {
            (Event::RunStarted(start), None) => {
                self.runs.push(Arc::new(Run::new(start.clone(), entry.at, self.runs.last().map(Arc::as_ref))));
                self.run_starts.push(self.entries.len());
                self.verdicts.push(CachedVerdict::default());
            }
            (event, Some(run)) => Arc::make_mut(run).apply(entry.at, event).ok_or(out_of_order)?,
            (_, None) => return Err(out_of_order),
        }
        self.entries.push(entry);
        Ok(())
    }

    /// Gives every event, oldest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Gives every run, oldest first.
    pub fn runs(&self) -> &[Arc<Run>] {
        &self.runs
    }

    /// Gives the last run, unless that has ended.
    pub fn open_run(&self) -> Option<&Arc<Run>> {
        self.runs.last().filter(|run| run.outcome.is_none())
    }

    /// Gives the last run's verdict, once that run has ended.
    pub fn verdict(&self) -> Option<Verdict> {
        VerdictReasons::of(&self.runs).map(|reasons| reasons.verdict())
    }

    /// Gives the gravest verdict among its runs, once the last has ended. A follow-up does not undo a double payment.
    pub fn overall_verdict(&self) -> Option<Verdict> {
        verdict::overall(&self.runs, &self.verdicts)
    }

    /// Does one run's share of the work of [`Self::overall_verdict`] ahead of time, so that a caller can pause in between.
    pub fn prepare_verdict(&self, position: usize) {
        verdict::cached_verdict(&self.runs, &self.verdicts, position);
    }

    fn start_of(&self, run: usize) -> usize {
        self.run_starts.get(run).copied().unwrap_or(self.entries.len())
    }

    /// Gives the conversation as it was before run number `run`, counted from 0.
    pub fn before(&self, run: usize) -> Self {
        Self {
            entries: self.entries.iter().take(self.start_of(run)).cloned().collect(),
            runs: self.runs.iter().take(run).cloned().collect(),
            run_starts: self.run_starts.iter().take(run).copied().collect(),
            verdicts: self.verdicts.iter().take(run).cloned().collect(),
        }
    }

    /// Gives what is needed to go through run number `run` again: the runs before it, and the events to push from there
    /// on. The earlier runs come without their events, since copying those for each run would take quadratic time.
    pub fn replay(&self, run: usize) -> (Self, &[Entry]) {
        let runs: Vec<Arc<Run>> = self.runs.iter().take(run).cloned().collect();
        let verdicts = vec![CachedVerdict::default(); runs.len()];
        let earlier = Self { entries: Vec::new(), run_starts: vec![0; runs.len()], verdicts, runs };
        (earlier, self.entries.get(self.start_of(run)..).unwrap_or_default())
    }

    /// Gives what came before the last run, without the runs that it was another try at.
    pub fn seen_by_last_run(&self) -> Self {
        self.before(first_try(&self.runs))
    }

    /// Gives the conversation as it was after its first so many events.
    pub fn after_events(&self, events: usize) -> Self {
        let run = self.run_starts.partition_point(|start| *start < events).saturating_sub(1);
        let mut conversation = self.before(run);
        self.entries.iter().take(events).skip(self.start_of(run)).for_each(|entry| conversation.record(entry.clone()));
        conversation
    }

    /// Finds the position of the event that starts this card of the last run.
    pub fn start_of_card(&self, card: StepIndex) -> Option<usize> {
        let events = self.entries.iter().enumerate().skip(*self.run_starts.last()?);
        let mut starts = events.clone().filter(|(_, entry)| matches!(entry.event, Event::IterationStarted(_)));
        let (iteration, _) = starts.nth(card.iteration())?;
        let StepIndex::Call { call, .. } = card else { return Some(iteration) };
        let is_end_of_call = |entry: &Entry| matches!(entry.event, Event::CallFinished(_));
        let is_of_a_call = |entry: &Entry| matches!(entry.event, Event::CallStarted) || is_end_of_call(entry);
        let mut later = events.skip_while(|(position, _)| *position < iteration);
        for _ in 0..call {
            later.find(|(_, entry)| is_end_of_call(entry))?;
        }
        later.find(|(_, entry)| is_of_a_call(entry)).map(|(position, _)| position)
    }

    /// Gives a copy in which `change` has set the last run up another way.
    pub fn restarted(&self, change: impl FnOnce(&mut RunStart)) -> Self {
        let mut change = Some(change);
        self.with_last_run(|entry| {
            if let (Event::RunStarted(start), Some(change)) = (&mut entry.event, change.take()) {
                change(Arc::make_mut(start));
            }
        })
    }

    /// Gives a copy whose last run is moved in time so that it can go on `now`, without a gap that it never took.
    pub fn shifted_to(&self, now: Timestamp) -> Self {
        let gap = now.since(self.entries.last().map_or(now, |entry| entry.at));
        self.with_last_run(|entry| entry.at = entry.at.after(gap))
    }

    fn with_last_run(&self, mut change: impl FnMut(&mut Entry)) -> Self {
        let mut conversation = self.before(self.runs.len().saturating_sub(1));
        for mut entry in self.entries.iter().skip(conversation.entries.len()).cloned() {
            change(&mut entry);
            conversation.record(entry);
        }
        conversation
    }

    /// Lists the events that end the open run, which give each unfinished call its one result.
    pub(crate) fn closing_events(&self, outcome: Outcome) -> Vec<Event> {
        let Some(run) = self.open_run() else { return Vec::new() };
        let unfinished = run.calls().filter(|call| call.result.is_none());
        let is_guarded = run.policy().has(Defence::SafeWrites);
        let result =
            |call| if is_guarded && run.is_in_doubt(call) { CallResult::may_have_run() } else { CallResult::not_run() };
        unfinished.map(result).map(Event::CallFinished).chain([Event::RunEnded(outcome)]).collect()
    }

    /// Ends a run that nothing is driving any more, as of its last event.
    pub fn interrupt(&mut self) {
        self.end_as(Outcome::Interrupted);
    }

    pub(super) fn end_as(&mut self, outcome: Outcome) {
        let at = self.entries.last().map(|entry| entry.at).unwrap_or_default();
        for event in self.closing_events(outcome) {
            self.record(Entry { at, event });
        }
    }

    /// Adds an event of our own making, which can only be out of order through a bug.
    pub(super) fn record(&mut self, entry: Entry) {
        if let Err(error) = self.push(entry) {
            log::error!("{error}");
        }
    }

    /// Gives the start of its first question, for a title.
    pub fn default_title(&self) -> String {
        let question = self.runs.first().map_or("Empty conversation", |run| run.question());
        clip(&question.split_whitespace().take(30).collect::<Vec<_>>().join(" "), 80)
    }
}

/// Lists the runs before the last that the model still sees.
pub fn remembered(runs: &[Arc<Run>]) -> impl DoubleEndedIterator<Item = &Run> {
    let pairs = runs.iter().zip(runs.iter().skip(1));
    pairs.filter(|(run, next)| next.start.origin != Origin::TriedAgain && !overflowed(run)).map(|(run, _)| &**run)
}

/// Whether the run ended on a full context window. Such a run would make every later request overflow too.
fn overflowed(run: &Run) -> bool {
    matches!(&run.outcome, Some(Outcome::Failed(Failure::Request(error))) if error.kind == ModelErrorKind::Overflow)
}
