//! Trying a tool: the staged faults, the timeout, and Retry with backoff.

use std::cell::Cell;
use std::time::Duration;

use futures::future::pending;
use rebound_base::text::clip;
use rebound_base::time::{millis, timeout};
use rebound_llm::Invocation;

use super::ToolPipeline;
use super::effect_recorder::EffectRecorder;
use super::write_check::Verification;
use crate::config::{Defence, Effect, Fault, FaultKind};
use crate::defences::{circuit_breaker, retry, safe_writes};
use crate::faults::{CallFaults, Spoiler};
use crate::tools::{Tool, ToolError, ToolResult, messages, output};
use crate::trace::{Call, CallResult, Event, FailedAttempt};

impl ToolPipeline<'_> {
    pub(super) async fn try_tool(
        &self,
        tool: &dyn Tool,
        call: &Invocation,
        breaker: circuit_breaker::BreakerState,
        result: &mut CallResult,
    ) -> ToolResult {
        if breaker != circuit_breaker::BreakerState::Closed {
            result.defences.push(Defence::CircuitBreaker);
        }
        result.breaker_ms = None;
        if let circuit_breaker::BreakerState::Open { until } = breaker {
            result.breaker_ms = Some(millis(until.since(self.clock.now())));
            return Err(ToolError::Skipped);
        }
        let faults = self.injector.for_call(call, self.user.outage());
        self.note_value_before(call).await;
        let mut attempt = 0;
        loop {
            let error = match self.attempt(tool, call, &faults, attempt).await {
                Err(error) => error,
                Ok(output) => {
                    let Some(fault) = faults.silent_fault() else { return Ok(output) };
                    result.true_output = Some(output::shorten(&output, output::MAX_LENGTH).text);
                    return Ok(self.spoiled(tool, call, &output, fault).await);
                }
            };
            let is_in_doubt =
                self.guards(call) && (error.kind().leaves_doubt() || self.open_call(Call::changed_state) == Some(true));
            let verification = if is_in_doubt { Some(self.verify_open_call().await) } else { None };
            let is_safe = match verification {
                None | Some(Verification::NotHappened) => true,
                Some(Verification::Unknown) => self.is_keyed(call),
                Some(Verification::Happened(_)) => false,
            };
            // A probe is one attempt: the tool is presumed down.
            let wait = retry::wait(self.policy, attempt, error.stated_wait(), faults.jitter(attempt))
                .filter(|_| error.kind().is_transient() && breaker == circuit_breaker::BreakerState::Closed && is_safe);
            if error.kind().is_transient() {
                let detail = messages::sanitize(&clip(&error.cause(), 300));
                self.journal.record(Event::AttemptFailed(FailedAttempt {
                    kind: error.kind(),
                    detail,
                    retry_in_ms: wait.map(millis),
                }));
            }
            result.defences.extend(is_in_doubt.then_some(Defence::SafeWrites));
            if let Some(Verification::Happened(found)) = verification {
                return Ok(found);
            }
            let Some(wait) = wait else { return Err(error) };
            result.defences.push(Defence::Retry);
            self.clock.sleep(wait).await;
            // A slow service may have carried the write out during the wait.
            if self.open_call(Call::is_ruled_out) == Some(true) {
                match self.verify_open_call().await {
                    Verification::Happened(found) => return Ok(found),
                    Verification::Unknown if !self.is_keyed(call) => return Err(error),
                    Verification::Unknown | Verification::NotHappened => {}
                }
            }
            attempt += 1;
        }
    }

    async fn attempt(&self, tool: &dyn Tool, call: &Invocation, faults: &CallFaults<'_>, attempt: u32) -> ToolResult {
        let (limit, head_start) = (self.timeout(), self.take_head_start());
        let waited = self.waited(head_start.as_ref());
        // A delay that outlasts the timeout must do so here too.
        let still_to_wait = |delay: Duration| if delay < limit { delay.saturating_sub(waited) } else { delay };
        let (objection, was_undone) = (self.objection_to_a_change(call), Cell::new(false));
        let work = async {
            faults
                .inject(attempt, &|delay| self.clock.sleep(still_to_wait(delay)), &|| self.announce_faults())
                .await
                .inspect_err(|_| self.announce_faults())?;
            let mut witness = EffectRecorder::new(self.journal, &self.tools.state, call);
            witness.undoes = objection.is_some().then_some(&was_undone);
            let outcome = match self.early_outcome(head_start, call).await {
                Some(outcome) => outcome,
                None => tool.call(&call.arguments, self.clock.now()).await,
            };
            let outcome = outcome.and_then(output::into_result).map_err(|error| self.with_its_doubt(call, error));
            witness.succeeded = outcome.is_ok();
            drop(witness);
            if faults.loses_reply(attempt) {
                self.announce_faults();
                pending::<()>().await;
            }
            outcome
        };
        let outcome = timeout(self.clock, limit, work).await.unwrap_or(Err(ToolError::TimedOut(limit)));
        objection.filter(|_| was_undone.get()).map_or(outcome, Err)
    }

    /// Why this attempt must leave the state as it is, if it must. It only runs because of what was stated or guessed about
    /// its tool, and a change would prove that wrong.
    fn objection_to_a_change(&self, call: &Invocation) -> Option<ToolError> {
        let conversation = self.journal.conversation();
        let run = conversation.open_run()?;
        let was_forced = run.iterations.last()?.forced_call.is_some();
        let was_renamed = run.open_call()?.asked.name != call.name;
        match self.effect_of(call) {
            Effect::Reads if was_forced || was_renamed => Some(ToolError::Undone),
            Effect::Repeatable if self.policy.has(Defence::SafeWrites) => {
                safe_writes::repeats_the_last_change(conversation.runs(), call).then_some(ToolError::Repeated)
            }
            _ => None,
        }
    }

    /// A write whose tool reports a timeout further on is no plain refusal.
    fn with_its_doubt(&self, call: &Invocation, error: ToolError) -> ToolError {
        match error {
            ToolError::Declined(report) if self.effect_of(call).may_write() && output::doubt_in(&report).is_some() => {
                ToolError::Broken(report)
            }
            error => error,
        }
    }

    fn is_keyed(&self, call: &Invocation) -> bool {
        self.tools.get(&call.name).is_some_and(|(spec, _)| safe_writes::is_keyed(spec, call))
    }

    pub(super) fn timeout(&self) -> Duration {
        Duration::from_secs(self.policy.limits.tool_timeout_s.into())
    }

    async fn spoiled(&self, tool: &dyn Tool, call: &Invocation, output: &str, fault: &Fault) -> String {
        let may_ask = fault.kind == FaultKind::WrongRecord && self.effect_of(call) == Effect::Reads;
        let mut neighbour = None;
        if let Some(arguments) = may_ask.then(|| tool.neighbour(&call.arguments)).flatten() {
            // Nobody made this call, so it must leave nothing behind.
            let _restore = self.tools.state_restored_on_drop();
            neighbour = timeout(self.clock, self.timeout(), tool.call(&arguments, self.clock.now())).await;
        }
        Spoiler {
            call,
            output,
            runs: self.journal.conversation().runs(),
            fault,
            neighbour: neighbour.and_then(Result::ok),
        }
        .spoil()
    }

    fn announce_faults(&self) {
        let run = self.journal.conversation().open_run().cloned();
        let call = run.as_ref().and_then(|run| run.iterations.last()?.unfinished_call());
        for fault in
            self.injector.struck().into_iter().filter(|fault| call.is_some_and(|it| !it.struck.contains(fault)))
        {
            self.journal.record(Event::Struck(fault));
        }
    }
}
