//! Takes a call to its one result: check it, try the tool, let the defences stand in, and word the outcome.

use std::time::Duration;

use serde_json::Value;

use super::User;
use super::defences::{breaker, loops, near_miss, provenance, retry};
use crate::base::distinct;
use crate::base::text::clip;
use crate::base::time::{Clock, millis, within};
use crate::faults::{CallFaults, Injector};
use crate::scenario::{Defence, FaultKind, Policy};
use crate::tools::output::Shortened;
use crate::tools::{Fallback, Tool, ToolError, ToolResult, Toolbox, arguments, output, wording};
use crate::trace::{CallResult, Choice, Event, FailedAttempt, FailureKind, Invocation, Journal, Status};

pub struct Dispatcher<'a> {
    pub tools: &'a Toolbox,
    pub policy: &'a Policy,
    pub injector: &'a Injector,
    pub user: &'a dyn User,
    pub clock: &'a dyn Clock,
    pub journal: &'a Journal,
}

enum Outcome {
    Value(String),
    Cached(Fallback),
    Supplied(String),
    SkippedByUser(ToolError),
    Failed(ToolError),
}

impl Dispatcher<'_> {
    pub async fn dispatch(&self, asked: &Invocation) -> CallResult {
        let mut result = CallResult::default();
        let mut call = asked.clone();
        let outcome = match self.check(&mut call, &mut result) {
            Ok(tool) => {
                result.checked = Some(call.clone());
                self.obtain(tool, &call, &mut result).await
            }
            Err(error) => Outcome::Failed(error),
        };
        self.word(asked, &call, outcome, result)
    }

    /// Finds the tool, and repairs what the policy allows.
    fn check(&self, call: &mut Invocation, result: &mut CallResult) -> Result<&dyn Tool, ToolError> {
        let names = || self.tools.offered().map(|(spec, _)| spec.name.as_str());
        let mends = self.policy.has(Defence::RepairNearMisses);
        if mends {
            let specs: Vec<_> = self.tools.offered().map(|(spec, _)| spec).collect();
            result.repairs.extend(near_miss::tool_name(call, &specs));
        }
        let unknown = || ToolError::UnknownTool { valid: names().map(str::to_owned).collect() };
        let (spec, tool) = self.tools.get(&call.name).ok_or_else(unknown)?;
        if mends {
            result.repairs.extend(near_miss::wrapping(call, &spec.parameters));
            result.repairs.extend(near_miss::argument_names(call, spec));
        }
        let (checked, coerced) =
            arguments::check(&spec.parameters, &call.arguments, self.policy.has(Defence::CoerceTypes))?;
        call.arguments = checked;
        result.repairs.extend(coerced);
        result.repairs.extend(mends.then(|| near_miss::value(call, tool)).flatten());
        self.hold_back(call, &spec.parameters, result)?;
        Ok(tool)
    }

    /// For a call that is well formed, and still must not run.
    fn hold_back(&self, call: &Invocation, schema: &Value, result: &mut CallResult) -> Result<(), ToolError> {
        let conversation = self.journal.conversation();
        if self.policy.has(Defence::CheckSources)
            && let Some(guess) = provenance::check(conversation.runs(), call, schema)
        {
            result.defences.push(Defence::CheckSources);
            return Err(guess);
        }
        if self.policy.has(Defence::BreakLoops)
            && conversation.open_run().is_some_and(|run| loops::repeats_a_change(run, call))
        {
            result.defences.push(Defence::BreakLoops);
            return Err(ToolError::Repeated);
        }
        Ok(())
    }

    async fn obtain(&self, tool: &dyn Tool, call: &Invocation, result: &mut CallResult) -> Outcome {
        let mut breaker = self.breaker(call);
        loop {
            let error = match self.try_tool(tool, call, breaker, result).await {
                Ok(output) => return Outcome::Value(output),
                Err(error) if error.kind().is_transient() => error,
                Err(error) => return Outcome::Failed(error),
            };
            result.failure = Some(error.kind());
            if self.policy.has(Defence::FallBack)
                && let Some(fallback) = tool.fallback(&call.arguments, self.clock.now()).await
            {
                result.defences.push(Defence::FallBack);
                return Outcome::Cached(fallback);
            }
            if !self.policy.has(Defence::AskMe) {
                return Outcome::Failed(error);
            }
            result.defences.push(Defence::AskMe);
            match self.ask_user().await {
                // The user may know that the service is back, so this goes past the breaker.
                Choice::Retry => breaker = breaker::State::Closed,
                Choice::Skip => return Outcome::SkippedByUser(error),
                Choice::Supply(output) => return Outcome::Supplied(output),
            }
        }
    }

    /// Once the user has turned the outage switch off, there is no sense in waiting for the probe.
    fn breaker(&self, call: &Invocation) -> breaker::State {
        let conversation = self.journal.conversation();
        let state = breaker::state(conversation.runs(), &call.name, self.policy, self.clock.now());
        let last_try =
            breaker::calls_to(conversation.runs(), &call.name).find(|it| it.failure() != Some(FailureKind::Skipped));
        let was_the_switch = last_try.is_some_and(|it| it.injected().contains(&FaultKind::Outage))
            && !self.injector.stages(&[FaultKind::Outage]);
        let is_over = was_the_switch && self.user.outage().is_some_and(|switch| !switch.on);
        if is_over && state != breaker::State::Closed { breaker::State::HalfOpen } else { state }
    }

    async fn try_tool(
        &self,
        tool: &dyn Tool,
        call: &Invocation,
        breaker: breaker::State,
        result: &mut CallResult,
    ) -> ToolResult {
        if breaker != breaker::State::Closed {
            result.defences.push(Defence::CircuitBreaker);
        }
        result.breaker_ms = None;
        if let breaker::State::Open { until } = breaker {
            result.breaker_ms = Some(millis(until.since(self.clock.now())));
            return Err(ToolError::Skipped);
        }
        let faults = self.injector.for_call(call, self.user.outage());
        let mut attempt = 0;
        loop {
            let error = match self.attempt(tool, call, &faults, attempt).await {
                Err(error) if error.kind().is_transient() => error,
                settled => return settled,
            };
            // A probe is one attempt: the tool is presumed down.
            let wait = retry::wait(self.policy, attempt, error.stated_wait(), faults.jitter(attempt))
                .filter(|_| breaker == breaker::State::Closed);
            let failed = FailedAttempt {
                kind: error.kind(),
                detail: wording::harmless(&clip(&error.cause(), 300)),
                retry_in_ms: wait.map(millis),
            };
            self.journal.record(Event::AttemptFailed(failed));
            let Some(wait) = wait else { return Err(error) };
            result.defences.push(Defence::Retry);
            self.clock.sleep(wait).await;
            attempt += 1;
        }
    }

    async fn attempt(&self, tool: &dyn Tool, call: &Invocation, faults: &CallFaults<'_>, attempt: u32) -> ToolResult {
        let limit = Duration::from_secs(self.policy.limits.tool_timeout_s.into());
        let work = async {
            faults
                .strike(attempt, self.clock, &|| self.announce_faults())
                .await
                .inspect_err(|_| self.announce_faults())?;
            tool.call(&call.arguments, self.clock.now()).await.and_then(output::unless_failure)
        };
        within(self.clock, limit, work).await.unwrap_or(Err(ToolError::TimedOut(limit)))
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

    async fn ask_user(&self) -> Choice {
        // Asked for first, so that an answer can be taken as soon as the pause shows.
        let choice = self.user.choose();
        self.journal.record(Event::Paused);
        let choice = choice.await;
        self.journal.record(Event::Resumed(choice.clone()));
        choice
    }

    fn word(&self, asked: &Invocation, call: &Invocation, outcome: Outcome, mut result: CallResult) -> CallResult {
        let (status, lines) = self.first_lines(call, outcome, &mut result);
        let mut lines: Vec<String> = lines.iter().map(|line| wording::harmless(line)).collect();
        result.take_fingerprint(if result.checked.is_some() { call } else { asked }, self.tools);
        let guesses = result.repairs.iter().filter(|repair| repair.defence == Defence::RepairNearMisses);
        lines.extend(guesses.map(|repair| wording::harmless(&wording::repaired(repair))));
        if self.policy.has(Defence::BreakLoops)
            && self.journal.conversation().open_run().is_some_and(|run| loops::is_repeat(run, &result.fingerprint))
        {
            result.defences.push(Defence::BreakLoops);
            lines.push(wording::REPEATED.into());
        }
        CallResult {
            status,
            text: lines.join("\n"),
            defences: distinct(result.repairs.iter().map(|repair| repair.defence).chain(result.defences)),
            injected: self.injector.take_struck(),
            ..result
        }
    }

    /// The value or the error, and what the model must know about it.
    fn first_lines(&self, call: &Invocation, outcome: Outcome, result: &mut CallResult) -> (Status, Vec<String>) {
        let output = match &outcome {
            Outcome::Value(output) | Outcome::Supplied(output) | Outcome::Cached(Fallback { output, .. }) => output,
            Outcome::Failed(error) => return (Status::Error, vec![self.word_error(call, error, result)]),
            Outcome::SkippedByUser(error) => {
                result.failure = Some(error.kind());
                return (Status::Error, vec![wording::skipped_by_user(&call.name, error)]);
            }
        };
        let Shortened { text, left_out } = output::shorten(output, output::LONGEST);
        result.output = Some(wording::harmless(&text));
        let (status, text) = match &outcome {
            Outcome::Cached(fallback) => (Status::Degraded, wording::cached(&text, &fallback.source)),
            Outcome::Supplied(_) => (Status::Degraded, wording::supplied(&text)),
            _ => {
                result.failure = None;
                (if result.repairs.is_empty() { Status::Ok } else { Status::Repaired }, text)
            }
        };
        (status, [text].into_iter().chain(left_out.as_deref().map(wording::shortened)).collect())
    }

    fn word_error(&self, call: &Invocation, error: &ToolError, result: &mut CallResult) -> String {
        result.failure = Some(error.kind());
        if error.kind() == FailureKind::Unexpected {
            log::error!("{} failed unexpectedly: {}", call.name, error.cause());
        }
        if self.policy.has(Defence::ReturnErrors) {
            result
                .defences
                .extend([Defence::ReturnErrors, Defence::HelpfulErrors].into_iter().filter(|it| self.policy.has(*it)));
        }
        if !self.policy.has(Defence::HelpfulErrors) {
            return wording::BARE_ERROR.into();
        }
        let cached = self
            .tools
            .get(&call.name)
            .filter(|_| self.policy.has(Defence::FallBack))
            .and_then(|(_, tool)| tool.cached());
        wording::error(&call.name, error, cached)
    }
}
