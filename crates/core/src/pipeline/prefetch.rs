//! Calls of one reply that only read wait at the same time, and not one after another.
//!
//! Only the waiting overlaps. Each call is still checked, meets its faults and is recorded in its turn, so the trace is the
//! same whichever tool is quicker.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, Shared, join_all, pending, select};
use rebound_base::json::Object;
use rebound_base::time::Timestamp;
use rebound_llm::Invocation;

use super::ToolPipeline;
use crate::config::{Effect, FaultKind};
use crate::defences::circuit_breaker;
use crate::tools::{ToolError, ToolResult};
use crate::trace::CallResult;

/// These keep a call from its tool, so with any of them staged, none reaches it before its turn.
const BLOCKING: [FaultKind; 5] =
    [FaultKind::Outage, FaultKind::Crash, FaultKind::Flaky, FaultKind::RateLimit, FaultKind::Hang];
/// A browser opens no more connections than six to one server.
const MAX_AT_ONCE: usize = 6;

/// For the calls behind the one that is under way, in order.
#[derive(Default)]
pub struct Prefetches {
    waiting: RefCell<VecDeque<Prefetch>>,
    current: RefCell<Option<Prefetch>>,
}

pub(super) struct Prefetch {
    since: Timestamp,
    early: Option<Early>,
}

#[derive(Clone)]
struct Early {
    call: Invocation,
    state: Object,
    outcome: Shared<LocalBoxFuture<'static, Option<ToolResult>>>,
}

impl ToolPipeline<'_> {
    /// [`Self::dispatch`], with the reading calls behind `asked` under way meanwhile.
    pub async fn dispatch_with_others(&self, asked: &Invocation) -> CallResult {
        let Prefetches { waiting, current } = &self.head_starts;
        let own = waiting.borrow_mut().pop_front();
        if own.is_none() {
            waiting.replace(
                self.readers_behind()
                    .iter()
                    .map(|call| Prefetch { since: self.clock.now(), early: self.start_early(call) })
                    .collect(),
            );
        }
        current.replace(own);
        let others: Vec<_> =
            waiting.borrow().iter().flat_map(|it| &it.early).map(|early| early.outcome.clone()).collect();
        let meanwhile = join_all(others).then(|_| pending::<CallResult>());
        select(self.dispatch(asked).boxed_local(), meanwhile.boxed_local()).await.factor_first().0
    }

    /// Up to the next call that changes something. None if the call that is under way does.
    fn readers_behind(&self) -> Vec<Invocation> {
        let conversation = self.journal.conversation();
        let calls =
            conversation.open_run().and_then(|run| run.iterations.last()).into_iter().flat_map(|last| &last.calls);
        let only_reads = |call: &&Invocation| {
            self.tools
                .get(&call.name)
                .is_some_and(|(spec, _)| spec.metadata.effect == Effect::Reads && !spec.metadata.asks_first)
        };
        let open = calls.filter(|call| call.result.is_none()).map(|call| &call.asked);
        open.take_while(only_reads).take(MAX_AT_ONCE).skip(1).cloned().collect()
    }

    fn start_early(&self, asked: &Invocation) -> Option<Early> {
        if self.injector.may_stage(&BLOCKING, self.user.outage())
            || self.breaker(asked) != circuit_breaker::BreakerState::Closed
        {
            return None;
        }
        let mut call = asked.clone();
        self.check(&mut call, &mut CallResult::default()).ok()?;
        let (tool, arguments, now, limit) =
            (self.tools.shared(&call.name)?, call.arguments.clone(), self.clock.now(), self.timeout());
        let timeout = self.clock.sleep(limit);
        let outcome = async move {
            match select(tool.prefetch(&arguments, now), timeout).await {
                Either::Left((outcome, _)) => outcome,
                Either::Right(_) => Some(Err(ToolError::TimedOut(limit))),
            }
        };
        Some(Early { call, state: self.tools.state.borrow().clone(), outcome: outcome.boxed_local().shared() })
    }

    /// It is good for one attempt.
    pub(super) fn take_head_start(&self) -> Option<Prefetch> {
        self.head_starts.current.take()
    }

    pub(super) fn waited(&self, head_start: Option<&Prefetch>) -> Duration {
        head_start.map_or(Duration::ZERO, |it| self.clock.now().since(it.since))
    }

    /// `None` unless the very same call was made early, on the state as it is now.
    pub(super) async fn early_outcome(&self, head_start: Option<Prefetch>, call: &Invocation) -> Option<ToolResult> {
        head_start?
            .early
            .filter(|early| early.call == *call && early.state == *self.tools.state.borrow())?
            .outcome
            .await
    }
}
