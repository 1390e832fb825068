//! Tries a call's tool, through the staged faults and the timeout, as often as the defences allow.

use std::cell::Cell;
use std::time::Duration;

use futures::future::pending;
use rebound_base::text::clip;
use rebound_base::time::{millis, timeout};
use rebound_llm::Invocation;

use super::Runtime;
use super::effect_recorder::EffectRecorder;
use super::prefetch::Prefetch;
use crate::config::Effect;
use crate::defences::{Answer, Gate, Verification};
use crate::faults::{CallFaults, Hook, Injector, Interference, TrueResult};
use crate::tools::{ToolError, ToolOutput, ToolResult, classifier, messages, output};
use crate::trace::{CallResult, Event, FailedAttempt};

/// The attempts at one call.
pub(super) struct Attempts<'a> {
    pub runtime: &'a Runtime<'a>,
    pub call: &'a Invocation,
    /// What was fetched for it ahead of its turn. That is good for one attempt.
    pub prefetch: Option<Prefetch>,
}

impl Attempts<'_> {
    /// Tries the tool until it answers or the defences give up. Behind a probing gate, the tool is presumed down.
    pub async fn run(&mut self, gate: Option<Gate>, result: &mut CallResult) -> Result<Answer, ToolError> {
        let (runtime, call, policy) = (self.runtime, self.call, &self.runtime.scenario.policy);
        result.breaker_ms = None;
        if let Some(Gate::ClosedUntil(until)) = gate {
            result.breaker_ms = Some(millis(until.since(runtime.clock.now())));
            return Err(ToolError::Skipped);
        }
        let faults = runtime.injector.for_call(call, runtime.user.outage());
        for (_, hooks) in policy.hooks() {
            hooks.prepare(runtime, call).await;
        }
        let mut attempt = 0;
        loop {
            let error = match self.attempt(&faults, attempt).await {
                Ok(output) => {
                    return Ok(Answer { output: self.corrupted(&faults, output, result).await, ..Answer::default() });
                }
                Err(error) => error,
            };
            let verification = self.verify(Some(&error), result).await;
            // If the guess is wrong, the write has worked, and a retry would make it twice.
            let is_guessed_refusal = error.is_guessed() && !error.kind().leaves_doubt();
            let may_retry = error.kind().is_transient()
                && gate.is_none()
                && matches!(verification, Verification::SafeToRetry)
                && !(is_guessed_refusal && runtime.effect_of(call).may_write());
            let retry = policy
                .first(|hooks| hooks.retry(policy.limits, attempt, error.stated_wait(), faults.jitter(attempt)))
                .filter(|_| may_retry);
            if error.kind().is_transient() {
                let (detail, retry_in_ms) =
                    (messages::sanitize(&clip(&error.cause(), 300)), retry.map(|(_, wait)| millis(wait)));
                runtime.journal.record(Event::AttemptFailed(FailedAttempt { kind: error.kind(), detail, retry_in_ms }));
            }
            if let Verification::Happened(answer) = verification {
                return Ok(answer);
            }
            let Some((defence, wait)) = retry else { return Err(error) };
            result.defences.push(defence);
            runtime.clock.sleep(wait).await;
            match self.verify(None, result).await {
                Verification::Happened(answer) => return Ok(answer),
                Verification::InDoubt => return Err(error),
                Verification::SafeToRetry => attempt += 1,
            }
        }
    }

    async fn verify(&self, error: Option<&ToolError>, result: &mut CallResult) -> Verification {
        for (defence, hooks) in self.runtime.scenario.policy.hooks() {
            if let Some(verification) = hooks.verify(self.runtime, self.call, error).await {
                result.defences.push(defence);
                return verification;
            }
        }
        Verification::SafeToRetry
    }

    async fn attempt(&mut self, faults: &CallFaults<&Injector>, attempt: u32) -> ToolResult {
        let (runtime, prefetch) = (self.runtime, self.prefetch.take());
        let (limit, objection, was_undone) = (runtime.tool_timeout(), self.objection_to_a_change(), Cell::new(false));
        let waited = prefetch.as_ref().map_or(Duration::ZERO, |it| runtime.clock.now().since(it.since));
        let work = async {
            for interference in faults.before_attempt(attempt) {
                self.announce_faults();
                match interference {
                    Interference::Fail(error) => return Err(error),
                    // A delay that outlasts the timeout must do so even after a prefetch.
                    Interference::Delay(delay) if delay >= limit => runtime.clock.sleep(delay).await,
                    Interference::Delay(delay) => runtime.clock.sleep(delay.saturating_sub(waited)).await,
                    Interference::Hang => pending().await,
                }
            }
            let outcome = self.execute(prefetch, objection.is_some().then_some(&was_undone)).await;
            if faults.loses_reply(attempt) {
                self.announce_faults();
                pending::<()>().await;
            }
            faults.kills_server(attempt).map_or(outcome, Err)
        };
        let outcome = timeout(runtime.clock, limit, work).await.unwrap_or(Err(ToolError::TimedOut(limit)));
        objection.filter(|_| was_undone.get()).map_or(outcome, Err)
    }

    /// Runs the tool itself, and records what it changes. With `undoes`, a change is taken back instead.
    async fn execute(&self, prefetch: Option<Prefetch>, undoes: Option<&Cell<bool>>) -> ToolResult {
        let (runtime, call) = (self.runtime, self.call);
        let mut recorder = EffectRecorder::new(runtime.journal, &runtime.tools.state, call);
        recorder.undoes = undoes;
        let outcome = match Prefetch::outcome(prefetch, runtime, call).await {
            Some(outcome) => outcome,
            None => runtime.tools.call(call, runtime.clock.now()).await,
        };
        let outcome = classifier::classified(outcome, runtime.effect_of(call));
        recorder.succeeded = outcome.is_ok();
        outcome
    }

    /// Says why this attempt must leave the state as it is, if it must. A call that a defence forced or renamed only runs
    /// because its tool was taken to read, and a defence never causes a write.
    fn objection_to_a_change(&self) -> Option<ToolError> {
        self.runtime.read(|context| {
            let run = context.runs.last()?;
            let is_by_a_defence =
                run.iterations.last()?.has_calls_of_a_defence() || run.open_call()?.asked.name != self.call.name;
            if is_by_a_defence && context.effect_of(self.call) == Effect::Reads {
                return Some(ToolError::Undone);
            }
            Some(self.runtime.scenario.policy.first(|hooks| hooks.forbid_change(context, self.call))?.1)
        })
    }

    /// Gives the output as a silent fault leaves it, and keeps the true one in `result`.
    async fn corrupted(
        &self,
        faults: &CallFaults<&Injector>,
        output: ToolOutput,
        result: &mut CallResult,
    ) -> ToolOutput {
        let (runtime, call) = (self.runtime, self.call);
        let Some((fault, corrupt)) = faults.silent_fault() else { return output };
        result.true_output = Some(output::shorten(&output.text, output::MAX_LENGTH).text);
        let may_ask = matches!(fault.kind.hook(), Hook::SwapResult(_)) && runtime.effect_of(call) == Effect::Reads;
        let other = runtime.tools.tool(&call.name).filter(|_| may_ask).and_then(|it| it.neighbour(&call.arguments));
        let neighbour = match other.map(|arguments| Invocation { arguments, ..call.clone() }) {
            Some(other) => runtime.call_unrecorded(&other).await.ok().map(|it| it.text),
            None => None,
        };
        let output = &output.text;
        runtime.read(|context| corrupt(&TrueResult { call, output, runs: context.runs, fault, neighbour })).into()
    }

    /// Records the faults that have struck so far, so that the card shows them while the call waits.
    fn announce_faults(&self) {
        for fault in self.runtime.injector.struck() {
            if self.runtime.open_call_is(|call| !call.struck.contains(&fault)) {
                self.runtime.journal.record(Event::Struck(fault));
            }
        }
    }
}
