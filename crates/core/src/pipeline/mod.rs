//! Takes a call to its one result: check it, try the tool, let the defences stand in, and word the outcome.

mod attempts;
mod doubt;
mod effect_recorder;
mod format_result;
mod prefetch;
pub mod validation;
mod write_check;

use futures::future::LocalBoxFuture;
use prefetch::Prefetches;
use rebound_base::distinct;
use rebound_base::time::Clock;
use rebound_llm::Invocation;

use crate::agent::User;
use crate::config::{Defence, Effect, FaultKind, Policy, ToolCatalogue, ToolSpec};
use crate::defences::{HOLDS, circuit_breaker, repair_near_misses, safe_writes};
use crate::faults::Injector;
use crate::schema;
use crate::tools::{Fallback, Tool, ToolError, ToolRegistry};
use crate::trace::{Call, CallResult, Choice, Event, FailureKind, Journal};

pub struct ToolPipeline<'a> {
    pub tools: &'a ToolRegistry,
    pub policy: &'a Policy,
    pub injector: &'a Injector,
    pub user: &'a dyn User,
    pub clock: &'a dyn Clock,
    pub journal: &'a Journal,
    pub head_starts: Prefetches,
}

enum CallOutcome {
    Value(String),
    Cached(Fallback),
    Supplied(String),
    SkippedByUser(ToolError),
    /// A write that gave no outcome, under Safe writes.
    InDoubt(ToolError),
    Failed(ToolError),
}

impl ToolPipeline<'_> {
    async fn dispatch(&self, asked: &Invocation) -> CallResult {
        let mut result = CallResult::default();
        let mut call = asked.clone();
        let outcome = match self.admit(&mut call, &mut result).await {
            Ok(tool) => {
                if call != *asked && self.may_change_things(&call) {
                    self.journal.record(Event::CallAmended(call.clone()));
                }
                result.checked = Some(call.clone());
                self.obtain(tool, &call, &mut result).await
            }
            Err(error) => CallOutcome::Failed(error),
        };
        self.word(asked, &call, outcome, result)
    }

    /// Like [`Self::check`], but a write that is held back for being in doubt may yet be let through.
    async fn admit(&self, call: &mut Invocation, result: &mut CallResult) -> Result<&dyn Tool, ToolError> {
        let held = match self.check(call, result) {
            Err(held @ ToolError::Unchecked { .. }) => held,
            checked => return checked,
        };
        match self.tools.get(&call.name) {
            Some((_, tool)) if self.may_go_again(call).await => Ok(tool),
            _ => Err(held),
        }
    }

    /// Only the checks. See [`super::vetting::vet`].
    pub fn vet(&self, asked: &Invocation) -> CallResult {
        let (mut call, mut result) = (asked.clone(), CallResult::default());
        match self.check(&mut call, &mut result) {
            Ok(_) => CallResult {
                defences: distinct(result.repairs.iter().map(|it| it.defence)),
                checked: Some(call),
                ..result
            },
            Err(error) => self.word(asked, &call, CallOutcome::Failed(error), result),
        }
    }

    /// A tool that has appeared since the run began is not known to it.
    fn effect_of(&self, call: &Invocation) -> Effect {
        let conversation = self.journal.conversation();
        let run = conversation.open_run().filter(|run| run.metadata_of(call).is_some());
        run.map_or(Effect::Unknown, |run| run.effect_of(call))
    }

    /// What is recorded so far about the call that is under way.
    fn open_call<T>(&self, read: impl FnOnce(&Call) -> T) -> Option<T> {
        self.journal.conversation().open_run()?.open_call().map(read)
    }

    /// Code in the sandbox may change the state, whatever was stated about it.
    fn may_change_things(&self, call: &Invocation) -> bool {
        self.effect_of(call) != Effect::Reads
            || self.journal.conversation().open_run().is_some_and(|run| run.acts_only_on_state(call))
    }

    /// Whether Safe writes has a say in it.
    fn guards(&self, call: &Invocation) -> bool {
        self.policy.has(Defence::SafeWrites) && self.effect_of(call).may_write()
    }

    /// Finds the tool, and repairs what the policy allows.
    fn check(&self, call: &mut Invocation, result: &mut CallResult) -> Result<&dyn Tool, ToolError> {
        let names = || self.tools.offered().map(|(spec, _)| spec.name.as_str());
        let mends = self.policy.has(Defence::RepairNearMisses);
        if mends {
            let specs: Vec<_> = self.tools.offered().map(|(spec, _)| spec).collect();
            result.repairs.extend(repair_near_misses::tool_name(call, &specs));
        }
        let unknown = || ToolError::UnknownTool { valid: names().map(str::to_owned).collect() };
        let (spec, tool) = self.tools.get(&call.name).ok_or_else(unknown)?;
        if let Some(written) = call.unreadable() {
            return Err(ToolError::Unreadable(written.into()));
        }
        if mends {
            result.repairs.extend(repair_near_misses::wrapping(call, &spec.parameters));
            result.repairs.extend(repair_near_misses::argument_names(call, spec));
        }
        if let Some(parameter) = spec.idempotency_key().filter(|_| self.guards(call)) {
            let key = safe_writes::idempotency_key(self.journal.conversation().runs(), call);
            call.arguments.extend(key.map(|key| (parameter.clone(), key)));
        }
        let (checked, coerced) =
            schema::check(&spec.parameters, &call.arguments, self.policy.has(Defence::CoerceTypes))?;
        call.arguments = checked;
        result.repairs.extend(coerced);
        result.repairs.extend(mends.then(|| repair_near_misses::value(call, tool)).flatten());
        self.hold_back(call, spec, result)?;
        Ok(tool)
    }

    /// For a call that is well formed, and still must not run.
    fn hold_back(&self, call: &Invocation, spec: &ToolSpec, result: &mut CallResult) -> Result<(), ToolError> {
        for (defence, hold) in HOLDS.iter().filter(|(defence, _)| self.policy.has(*defence)) {
            if let Some(reason) = hold(self.journal.conversation().runs(), call, spec) {
                result.defences.push(*defence);
                return Err(reason);
            }
        }
        Ok(())
    }

    async fn obtain(&self, tool: &dyn Tool, call: &Invocation, result: &mut CallResult) -> CallOutcome {
        if let Err(refusal) = self.get_consent(call, result).await {
            return CallOutcome::Failed(refusal);
        }
        let mut breaker = self.breaker(call);
        loop {
            let error = match self.try_tool(tool, call, breaker, result).await {
                Ok(output) => return CallOutcome::Value(output),
                Err(error) if self.guards(call) && self.may_have_acted(&error) => return CallOutcome::InDoubt(error),
                Err(error) if error.kind().is_transient() => error,
                Err(error) => return CallOutcome::Failed(error),
            };
            result.failure = Some(error.kind());
            if self.policy.has(Defence::FallBack)
                && !self.effect_of(call).may_write()
                && let Some(fallback) = tool.fallback(&call.arguments, self.clock.now()).await
            {
                result.defences.push(Defence::FallBack);
                return CallOutcome::Cached(fallback);
            }
            if !self.policy.has(Defence::AskMe) {
                return CallOutcome::Failed(error);
            }
            result.defences.push(Defence::AskMe);
            match self.ask(self.user.choose(), Event::Paused).await {
                // The user may know that the service is back, so this goes past the breaker.
                Choice::Retry | Choice::Allow => breaker = circuit_breaker::BreakerState::Closed,
                Choice::Skip | Choice::Refuse => return CallOutcome::SkippedByUser(error),
                Choice::Supply(output) => return CallOutcome::Supplied(output),
            }
        }
    }

    /// Once the user has turned the outage switch off, there is no sense in waiting for the probe.
    fn breaker(&self, call: &Invocation) -> circuit_breaker::BreakerState {
        let conversation = self.journal.conversation();
        let state = circuit_breaker::state(conversation.runs(), &call.name, self.policy, self.clock.now());
        let last_try = circuit_breaker::calls_to(conversation.runs(), &call.name)
            .find(|it| it.failure() != Some(FailureKind::Skipped));
        let was_the_switch = last_try.is_some_and(|it| it.injected().contains(&FaultKind::Outage))
            && !self.injector.stages(&[FaultKind::Outage]);
        let is_over = was_the_switch && self.user.outage().is_some_and(|switch| !switch.on);
        if is_over && state != circuit_breaker::BreakerState::Closed {
            circuit_breaker::BreakerState::HalfOpen
        } else {
            state
        }
    }

    /// An earlier attempt counts too: with an idempotency key, one that timed out may be followed by a plain refusal.
    fn may_have_acted(&self, error: &ToolError) -> bool {
        let earlier =
            |call: &Call| call.changed_state() || call.failed_attempts.iter().any(|(_, it)| it.kind.leaves_doubt());
        (error.kind().leaves_doubt() || self.open_call(earlier) == Some(true))
            && self.open_call(Call::is_ruled_out) != Some(true)
    }

    /// With nobody to ask, a sandboxed tool goes ahead, and a real one does not.
    async fn get_consent(&self, call: &Invocation, result: &mut CallResult) -> Result<(), ToolError> {
        let is_real = self.tools.metadata(&call.name).is_some_and(|metadata| metadata.asks_first);
        if !is_real && (!self.policy.has(Defence::AskBeforeWriting) || self.effect_of(call) == Effect::Reads) {
            return Ok(());
        }
        if self.open_call(Call::was_allowed_again) == Some(true) {
            return Ok(());
        }
        let Some(answer) = self.user.consent() else {
            return if is_real { Err(ToolError::Unattended) } else { Ok(()) };
        };
        result.defences.push(Defence::AskBeforeWriting);
        if self.ask(answer, Event::ConsentAsked).await == Choice::Allow { Ok(()) } else { Err(ToolError::Refused) }
    }

    /// `answer` is made first, so that it can be given as soon as the pause shows.
    async fn ask(&self, answer: LocalBoxFuture<'static, Choice>, pause: Event) -> Choice {
        self.journal.record(pause);
        let choice = answer.await;
        self.journal.record(Event::Resumed(choice.clone()));
        choice
    }
}
