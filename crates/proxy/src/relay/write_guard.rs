//! Keeps one write on record from before it is sent until its client has its outcome.
//!
//! The relay cannot see where one request of the user's ends and the next begins. So a client that has heard how a write
//! went may make it again, and one that may not have heard never does.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rebound_base::secrets::{Masker, without_mark_numbers};
use rebound_base::time::Timestamp;
use rebound_base::versioned::compact;
use rebound_core::trace::write_similarity::{self, Similarity};
use rebound_core::trace::{Call, CallResult, CheckResult, Event, Journal, Run};
use rebound_llm::{Invocation, ToolCall};

use super::write_record::{Write, WriteRecord};

/// A client that waited longer than this for a response may have given up on it without a word.
const MAX_PROMPT_RESPONSE: Duration = Duration::from_secs(1);
/// For so long, a call may be a second try at an earlier one although that is not plain.
const RETRY_WINDOW: Duration = Duration::from_secs(600);
/// The most earlier writes that one call is held against.
const MAX_COMPARED: usize = 100;

/// The sole right to write with one tool, with the earlier writes that the call may be repeating.
pub(super) struct WriteGuard {
    record: Rc<dyn WriteRecord>,
    /// This call's own entry, and whether it has been saved.
    own: RefCell<(Write, bool)>,
    /// The writes in doubt, each with how far its arguments are from this call's.
    pub in_doubt: Vec<(Write, Similarity)>,
    /// The same write, if it has happened and its client may not have heard.
    pub unheard: Option<Write>,
    arrived: Timestamp,
    _lock: Box<dyn Any>,
}

/// What is left to do once the client has read a response. If it is dropped, the write stays on record.
pub struct Receipt {
    guard: Rc<WriteGuard>,
    write: Write,
    /// Whether the client may have made the call again before it could read this response.
    is_contested: bool,
}

impl WriteGuard {
    /// Waits for the tool's turn, and reads the record. `own` is the entry for this call, and `runs` has its tools.
    pub async fn take(record: Rc<dyn WriteRecord>, own: Write, runs: &[Arc<Run>]) -> Result<Self, String> {
        let (lock, arrived) = (record.lock(&own.call.name).await?, own.sent);
        let (mut in_doubt, mut unheard) = (Vec::new(), None);
        for mut write in record.list()? {
            if write.expires.is_some_and(|expires| expires < arrived) {
                record.remove(&write.id);
                continue;
            }
            write.call = comparable(write.call, &own.call, runs);
            let similarity = write_similarity::of_arguments(runs, &write.call, &own.call);
            let is_recent = arrived.since(write.sent) < RETRY_WINDOW;
            match write.response {
                None if similarity <= Similarity::Reworded || (similarity == Similarity::Unclear && is_recent) => {
                    in_doubt.push((write, similarity));
                }
                Some(_) if similarity <= Similarity::Reworded => unheard = Some(write),
                _ => {}
            }
        }
        in_doubt.sort_by_key(|(_, similarity)| *similarity);
        in_doubt.truncate(MAX_COMPARED);
        Ok(Self { record, own: (own, false).into(), in_doubt, unheard, arrived, _lock: lock })
    }

    /// Adds the writes in doubt to a journal, for Safe writes to find. One that was sent less than `timeout` ago may
    /// still land, so its check is left out, and cannot clear it.
    pub fn recall(&self, journal: &Journal, now: Timestamp, timeout: Duration) {
        for (write, _) in &self.in_doubt {
            journal.record(Event::CallReceived(ToolCall { id: write.id.clone(), function: write.call.clone() }));
            journal.record(Event::CallStarted);
            let check = write.check.clone().filter(|_| now.since(write.sent) > timeout);
            check.into_iter().for_each(|check| journal.record(Event::Checked(check)));
            journal.record(Event::CallFinished(CallResult::not_run()));
        }
    }

    /// Puts the write on record as one in doubt. It must not be sent if this fails.
    pub fn note_sending(&self, call: &Invocation, journal: &Journal, now: Timestamp) -> Result<(), String> {
        let conversation = journal.conversation();
        let mut checks =
            conversation.open_run().and_then(|run| run.open_call()).into_iter().flat_map(|call| &call.checks);
        let check = checks.rfind(|check| matches!(check.finding, CheckResult::Before(_))).cloned();
        let (own, is_saved) = &mut *self.own.borrow_mut();
        (own.call, own.sent, own.check) = (call.clone(), now, check);
        self.record.save(own)?;
        *is_saved = true;
        Ok(())
    }

    /// Gives the ids of the entries that keep this call, or the same one later, from being sent.
    pub fn open_ids(&self, call: &Call) -> Vec<String> {
        let (own, is_saved) = &*self.own.borrow();
        let earlier = self.in_doubt.iter().filter(|_| !call.succeeded()).map(|(write, _)| write.id.clone());
        earlier.chain((*is_saved && call.gave_no_outcome()).then(|| own.id.clone())).collect()
    }

    /// Brings the record up to date with how the call has ended. `response` is what its client is about to get.
    pub fn settle(self: Rc<Self>, call: &Call, response: Option<&str>, is_contested: bool) -> Option<Receipt> {
        let (mut write, is_saved) = self.own.borrow().clone();
        if !is_saved || call.gave_no_outcome() {
            return None;
        }
        if !call.succeeded() {
            self.record.remove(&write.id);
            return None;
        }
        write.response = response.map(str::to_owned);
        // If this fails, the write stays in doubt, which is the safe side.
        self.record.save(&write).ok();
        let redone = self.in_doubt.iter().filter(|(_, similarity)| *similarity <= Similarity::Reworded);
        redone.for_each(|(earlier, _)| self.record.remove(&earlier.id));
        Some(Receipt { guard: self, write, is_contested })
    }

    /// Gives the receipt for telling a client of a write that had already happened.
    pub fn retell(self: Rc<Self>, write: Write, is_contested: bool) -> Receipt {
        Receipt { guard: self, write, is_contested }
    }
}

impl Receipt {
    /// Notes that the client has read the response.
    pub fn confirm(self, now: Timestamp) {
        let Self { guard, write, is_contested } = self;
        if is_contested || now.since(guard.arrived) > MAX_PROMPT_RESPONSE {
            guard.record.save(&Write { expires: Some(now.after(RETRY_WINDOW)), ..write }).ok();
        } else {
            guard.record.remove(&write.id);
        }
    }
}

/// Undoes what would keep a recorded call from matching the same call today: the masking of its secrets, and a new name
/// for its tool.
fn comparable(mut recorded: Invocation, call: &Invocation, runs: &[Arc<Run>]) -> Invocation {
    let masked = Masker::default().value(&call.arguments).unwrap_or_default();
    for (name, value) in &mut recorded.arguments {
        if let Some((plain, masked)) = call.arguments.get(name).zip(masked.get(name))
            && without_mark_numbers(&compact(value)) == without_mark_numbers(&compact(masked))
        {
            value.clone_from(plain);
        }
    }
    let is_gone = runs.last().is_some_and(|run| run.tool(&recorded.name).is_none());
    if is_gone && recorded.arguments.keys().any(|name| call.arguments.contains_key(name)) {
        recorded.name.clone_from(&call.name);
    }
    recorded
}
