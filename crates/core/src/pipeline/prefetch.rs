//! Lets the reading calls of one reply wait at the same time, and not one after another.
//!
//! Only the waiting overlaps. Each call is still checked, meets its faults and is recorded in its turn, so the trace is the
//! same whichever tool is quicker.

use std::cell::RefCell;
use std::collections::VecDeque;

use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, Shared, join_all, pending, select};
use rebound_base::json::Object;
use rebound_base::time::Timestamp;
use rebound_llm::Invocation;

use super::Runtime;
use crate::config::Effect;
use crate::tools::{ToolError, ToolResult};
use crate::trace::CallResult;

/// A browser opens no more connections than six to one server.
const MAX_AT_ONCE: usize = 6;

/// What has been started for the calls behind the one that is under way, in order.
#[derive(Default)]
pub(super) struct Prefetches(RefCell<VecDeque<Prefetch>>);

/// What has been started for one call.
pub(super) struct Prefetch {
    /// When the call began to wait.
    pub since: Timestamp,
    early: Option<EarlyCall>,
}

struct EarlyCall {
    call: Invocation,
    state: Object,
    outcome: Shared<LocalBoxFuture<'static, Option<ToolResult>>>,
}

impl Prefetches {
    /// Gives what was started for the call whose turn it is. If nothing was, it starts the reading calls behind that one.
    pub fn next(&self, runtime: &Runtime<'_>) -> Option<Prefetch> {
        let own = self.0.borrow_mut().pop_front();
        if own.is_none() {
            let start = |call: &Invocation| Prefetch { since: runtime.clock.now(), early: start_early(runtime, call) };
            self.0.replace(readers_behind(runtime).iter().map(start).collect());
        }
        own
    }

    /// Does `work`, and keeps the early calls going meanwhile.
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let others: Vec<_> = self.0.borrow().iter().flat_map(|it| &it.early).map(|it| it.outcome.clone()).collect();
        select(Box::pin(work), Box::pin(join_all(others).then(|_| pending()))).await.factor_first().0
    }
}

impl Prefetch {
    /// Gives the early outcome, if the very same call was made on the state as it is now.
    pub async fn outcome(prefetch: Option<Self>, runtime: &Runtime<'_>, call: &Invocation) -> Option<ToolResult> {
        let is_current = |early: &EarlyCall| early.call == *call && early.state == *runtime.tools.state.borrow();
        prefetch?.early.filter(is_current)?.outcome.await
    }
}

/// Lists the calls up to the next that changes something, or none if the call that is under way does.
fn readers_behind(runtime: &Runtime<'_>) -> Vec<Invocation> {
    let conversation = runtime.journal.conversation();
    let calls = conversation.open_run().and_then(|run| run.iterations.last()).into_iter().flat_map(|last| &last.calls);
    let only_reads = |call: &&Invocation| {
        runtime.tools.spec(&call.name).is_some_and(|it| it.metadata.effect == Effect::Reads && !it.metadata.asks_first)
    };
    let open = calls.filter(|call| call.result.is_none()).map(|call| &call.asked);
    open.take_while(only_reads).take(MAX_AT_ONCE).skip(1).cloned().collect()
}

/// Starts a call early, unless a fault or a defence might keep it from its tool.
fn start_early(runtime: &Runtime<'_>, asked: &Invocation) -> Option<EarlyCall> {
    let (policy, mut call) = (&runtime.scenario.policy, asked.clone());
    if runtime.injector.may_block_calls(runtime.user.outage()) || policy.first(|it| it.gate(runtime, asked)).is_some() {
        return None;
    }
    runtime.read(|context| context.admit(policy, &mut call, &mut CallResult::default())).ok()?;
    let (tool, arguments) = (runtime.tools.tool(&call.name)?.clone(), call.arguments.clone());
    let (now, limit) = (runtime.clock.now(), runtime.tool_timeout());
    let deadline = runtime.clock.sleep(limit);
    let outcome = async move {
        match select(tool.prefetch(&arguments, now), deadline).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => Some(Err(ToolError::TimedOut(limit))),
        }
    };
    Some(EarlyCall { call, state: runtime.tools.state.borrow().clone(), outcome: outcome.boxed_local().shared() })
}
