//! Takes a call to its one result: validate, approve, gate, attempt, recover, and word the outcome.
//!
//! The pipeline needs no model and no agent. It reads the history of calls in a journal, and adds to it.

mod attempts;
mod context;
mod effect_recorder;
mod format_result;
mod prefetch;
mod user;
mod validation;

use std::sync::Arc;

use attempts::Attempts;
pub use context::{CallContext, Runtime};
use format_result::CallOutcome;
use prefetch::Prefetches;
use rebound_llm::{Invocation, ModelSetup, ToolCall, WireFormat};
pub use user::{Refusing, Unattended, User};

use crate::config::{Effect, ToolCatalogue};
use crate::defences::{Defence, Recovery};
use crate::tools::{ToolError, ToolOutput};
use crate::trace::{CallResult, Event, KnownFrom, Origin, Outcome, Run, RunStart};

/// Runs tool calls under a policy and its staged faults.
pub struct ToolPipeline<'a> {
    runtime: Runtime<'a>,
    prefetches: Prefetches,
}

/// What came of one call.
pub struct FinishedCall {
    /// What the trace records, with the text for a model.
    pub result: CallResult,
    /// What the tool or its stand-in gave, with its content blocks and structured data. A tool's own report of a
    /// failure is here too.
    pub output: Option<ToolOutput>,
}

impl<'a> ToolPipeline<'a> {
    /// Makes a pipeline that has not started any call.
    pub fn new(runtime: Runtime<'a>) -> Self {
        Self { runtime, prefetches: Prefetches::default() }
    }

    /// Runs a call that came straight from a client, with no model's reply before it.
    pub async fn call(&self, call: ToolCall) -> FinishedCall {
        let Runtime { journal, scenario, tools, .. } = self.runtime;
        // A call that its client gave up on has left its faults behind.
        self.runtime.injector.take_struck();
        // A run ends when it is full, or when one of its calls was given up on.
        let has_room = |run: &Arc<Run>| run.iterations.len() < run.iteration_cap() && run.open_call().is_none();
        if !journal.conversation().open_run().is_some_and(has_room) {
            journal.close(Outcome::Unrecorded);
            let model = ModelSetup::external("", WireFormat::default());
            let start =
                RunStart::external(Origin::Proxied, scenario.clone(), model, tools.offered().cloned().collect());
            journal.record(Event::RunStarted(Arc::new(start)));
        }
        journal.record(Event::CallReceived(call.clone()));
        self.run(&call.function).await
    }

    /// Runs the call whose turn it is in the journal, which is `asked`, and records its result.
    pub async fn run(&self, asked: &Invocation) -> FinishedCall {
        let (runtime, mut call, mut result) = (&self.runtime, asked.clone(), CallResult::default());
        runtime.journal.record(Event::CallStarted);
        let prefetch = self.prefetches.next(runtime);
        let work = async {
            self.admit(asked, &mut call, &mut result).await?;
            Ok(self.execute(Attempts { runtime, call: &call, prefetch }, &mut result).await)
        };
        let outcome = self.prefetches.during(work).await.unwrap_or_else(CallOutcome::Failed);
        result.injected = runtime.injector.take_struck();
        let result = runtime.read(|it| it.format_result(&runtime.scenario.policy, [asked, &call], &outcome, result));
        runtime.journal.record(Event::CallFinished(result.clone()));
        let output = match outcome {
            CallOutcome::Answered(answer) | CallOutcome::StoodIn(answer, _) => Some(answer.output),
            CallOutcome::Failed(ToolError::Reported(_, report)) => Some(report),
            CallOutcome::Failed(_) | CallOutcome::Explained(..) => None,
        };
        FinishedCall { result, output }
    }

    /// Checks and repairs a call, and gets whatever consent it needs.
    async fn admit(&self, asked: &Invocation, call: &mut Invocation, result: &mut CallResult) -> Result<(), ToolError> {
        let (runtime, policy) = (&self.runtime, &self.runtime.scenario.policy);
        if let Err(reason) = runtime.read(|context| context.admit(policy, call, result)) {
            let Some(holder) = result.defences.last() else { return Err(reason) };
            let released = holder.hooks().release(runtime, call, &reason).await;
            released.ok_or(reason)?;
        }
        // Code in the sandbox may change the state, whatever was stated about it.
        let is_code = runtime.journal.conversation().open_run().is_some_and(|run| run.acts_only_on_state(call));
        if call != asked && (is_code || runtime.effect_of(call) != Effect::Reads) {
            runtime.journal.record(Event::CallAmended(call.clone()));
        }
        result.checked = Some(call.clone());
        let is_required =
            |it: &Defence| runtime.tools.metadata(&call.name).is_some_and(|tool| it.hooks().is_required_by(tool));
        for defence in Defence::ALL.into_iter().filter(|it| policy.has(*it) || is_required(it)) {
            if let Some(consent) = defence.hooks().approve(runtime, call).await {
                result.defences.extend((consent != Err(ToolError::Unattended)).then_some(defence));
                consent?;
            }
        }
        Ok(())
    }

    /// Tries the tool, and lets the defences recover from a failure.
    async fn execute(&self, mut attempts: Attempts<'_>, result: &mut CallResult) -> CallOutcome {
        let (runtime, policy, call) = (&self.runtime, &self.runtime.scenario.policy, attempts.call);
        let (gatekeeper, mut gate) = policy.first(|hooks| hooks.gate(runtime, call)).unzip();
        result.defences.extend(gatekeeper);
        loop {
            let error = match attempts.run(gate.take(), result).await {
                Ok(answer) => return CallOutcome::Answered(answer),
                Err(error) => error,
            };
            result.known_from = if error.is_guessed() { KnownFrom::Guess } else { KnownFrom::Tool };
            match self.recover(call, &error, result).await {
                None => return CallOutcome::Failed(error),
                Some(Recovery::StandIn(answer)) => return CallOutcome::StoodIn(answer, error.kind()),
                Some(Recovery::Skip(text)) => return CallOutcome::Explained(text, error.kind()),
                Some(Recovery::Fail(text)) => {
                    result.defences.extend(policy.returning_errors());
                    return CallOutcome::Explained(text, error.kind());
                }
                Some(Recovery::TryAgain) => result.known_from = KnownFrom::Tool,
            }
        }
    }

    async fn recover(&self, call: &Invocation, error: &ToolError, result: &mut CallResult) -> Option<Recovery> {
        for (defence, hooks) in self.runtime.scenario.policy.hooks() {
            if let Some(recovery) = hooks.recover(&self.runtime, call, error).await {
                result.defences.push(defence);
                return Some(recovery);
            }
        }
        None
    }
}
