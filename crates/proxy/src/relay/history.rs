//! Remembers the few recent calls that a defence may need, so that a relay's memory stays flat however long it runs.

use std::collections::VecDeque;

use rebound_core::config::Effect;
use rebound_core::defences::circuit_breaker;
use rebound_core::trace::{Call, Entry, FailureKind};
use rebound_llm::Invocation;

/// The most calls that are remembered.
const MAX_CALLS: usize = 200;

/// The recent failures of each tool, for its breaker, and the last good result of each lookup, for Fall back.
#[derive(Default)]
pub(super) struct History(VecDeque<PastCall>);

struct PastCall {
    credentials: u64,
    call: Invocation,
    is_good: bool,
    entries: Vec<Entry>,
}

impl History {
    /// Gives the events of the earlier calls that bear on this one, oldest first.
    pub fn before<'a>(&'a self, call: &'a Invocation, credentials: u64) -> impl Iterator<Item = &'a Entry> {
        let bears_on_it = move |past: &&PastCall| {
            past.credentials == credentials
                && past.call.name == call.name
                && (!past.is_good || past.call.is_same_as(call))
        };
        self.0.iter().filter(bears_on_it).flat_map(|past| &past.entries)
    }

    /// Forgets every result, since a change may have outdated any of them.
    pub fn forget_results(&mut self) {
        self.0.retain(|past| !past.is_good);
    }

    /// Adds a finished call, whose events are `entries`. A write in doubt is left to the record of writes.
    pub fn add(&mut self, finished: &Call, effect: Effect, credentials: u64, entries: &[Entry]) {
        let (call, is_good) = (finished.invocation(), finished.succeeded());
        let is_of_its_tool = |past: &PastCall| past.credentials == credentials && past.call.name == call.name;
        if is_good {
            self.0.retain(|past| !is_of_its_tool(past) || (past.is_good && !past.call.is_same_as(call)));
        }
        let is_a_failure = finished.was_tried()
            && finished.failure().is_some_and(FailureKind::is_transient)
            && !(effect.may_write() && finished.gave_no_outcome());
        let failures: Vec<usize> =
            self.0.iter().enumerate().filter(|(_, it)| is_of_its_tool(it) && !it.is_good).map(|(at, _)| at).collect();
        if let Some(oldest) = failures.first().filter(|_| is_a_failure && failures.len() >= circuit_breaker::THRESHOLD)
        {
            self.0.remove(*oldest);
        }
        if is_a_failure || (is_good && effect == Effect::Reads) {
            self.0.push_back(PastCall { credentials, call: call.clone(), is_good, entries: entries.to_vec() });
        }
        if self.0.len() > MAX_CALLS {
            self.0.pop_front();
        }
    }
}
