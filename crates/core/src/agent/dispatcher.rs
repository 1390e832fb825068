//! Takes a call to its one result: check it, try the tool, let the defences stand in, and word the outcome.

use std::time::Duration;

use super::User;
use super::defences::{breaker, loops, near_miss, retry};
use crate::base::distinct;
use crate::base::time::{Clock, millis, within};
use crate::faults::{CallFaults, Injector};
use crate::scenario::{Defence, Policy};
use crate::tools::{Fallback, Tool, ToolError, ToolResult, Toolbox, arguments, wording};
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
            result.repairs.extend(near_miss::argument_names(call, &spec.parameters));
        }
        let (checked, coerced) =
            arguments::check(&spec.parameters, &call.arguments, self.policy.has(Defence::CoerceTypes))?;
        call.arguments = checked;
        result.repairs.extend(coerced);
        result.repairs.extend(mends.then(|| near_miss::value(call, tool)).flatten());
        Ok(tool)
    }

    async fn obtain(&self, tool: &dyn Tool, call: &Invocation, result: &mut CallResult) -> Outcome {
        let mut breaker = breaker::state(self.journal.conversation().runs(), &call.name, self.policy, self.clock.now());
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
        if matches!(breaker, breaker::State::Open { .. }) {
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
                detail: wording::harmless(&error.cause()),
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
            faults.strike(attempt, self.clock).await?;
            tool.call(&call.arguments, self.clock.now()).await
        };
        within(self.clock, limit, work).await.unwrap_or(Err(ToolError::TimedOut(limit)))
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
        let (status, text, output) = match outcome {
            Outcome::Value(output) => {
                result.failure = None;
                (if result.repairs.is_empty() { Status::Ok } else { Status::Repaired }, output.clone(), Some(output))
            }
            Outcome::Cached(fallback) => (Status::Degraded, wording::cached(&fallback), Some(fallback.output)),
            Outcome::Supplied(output) => (Status::Degraded, wording::supplied(&output), Some(output)),
            Outcome::SkippedByUser(error) => (
                Status::Error,
                format!("{}\n{}", self.word_error(call, &error, &mut result), wording::SKIPPED_BY_USER),
                None,
            ),
            Outcome::Failed(error) => (Status::Error, self.word_error(call, &error, &mut result), None),
        };
        result.output = output.as_deref().map(wording::harmless);
        result.take_fingerprint(if result.checked.is_some() { call } else { asked }, self.tools);
        let mut lines = vec![wording::harmless(&text)];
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
