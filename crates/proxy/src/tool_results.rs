//! Records the results that an agent sends up, and what the staged faults make of them. By then the tool has run.

use std::time::Duration;

use rebound_core::config::{Effect, ToolSpec};
use rebound_core::faults::{CallFaults, Injector, Interference, TrueResult};
use rebound_core::tools::{ERROR_PREFIX, ReportedFailure, ToolError, classifier};
use rebound_core::trace::{CallResult, Event, SideEffect};
use rebound_eval::import::{external_result, position_of_result};
use rebound_llm::{ToolCall, ToolMessage};

use crate::Session;

impl Session {
    /// Gives each open call its result, out of `results` and their turns, and says how long a slow tool delays them.
    /// Only fresh results meet faults, and those come with the tools of their request: the model has already replied to the
    /// others.
    pub(super) fn finish_calls(&self, mut results: Vec<(usize, &ToolMessage)>, tools: Option<&[ToolSpec]>) -> Duration {
        let run = self.conversation().open_run().cloned();
        let Some((run, injector)) = run.zip(self.injector()) else { return Duration::ZERO };
        let open = run.iterations.last().into_iter().flat_map(|last| &last.calls).filter(|call| call.result.is_none());
        let calls: Vec<ToolCall> =
            open.map(|call| ToolCall { id: call.id.clone(), function: call.asked.clone() }).collect();
        let mut delay = Duration::ZERO;
        for (number, call) in calls.iter().enumerate() {
            let CallResult { checked, repairs, .. } = self.state.borrow_mut().vetted.pop_front().unwrap_or_default();
            let made = ToolCall { id: call.id.clone(), function: checked.unwrap_or_else(|| call.function.clone()) };
            let Some(position) = position_of_result(&made, &calls, results.iter().map(|(_, sent)| *sent)) else {
                let text = "Error: the agent sent no result for this call.".into();
                self.journal.record(Event::CallFinished(CallResult { text, ..CallResult::not_run() }));
                continue;
            };
            let ((turn, sent), made) = (results.remove(position), made.function);
            if number > 0 {
                self.journal.record(Event::CallStarted);
            }
            let mut failure = classifier::classify(&sent.text, sent.is_error, run.effect_of(&made));
            let (mut text, mut true_output) = (sent.text.clone(), None);
            if run.effect_of(&made) != Effect::Reads && failure.is_none() {
                self.journal.record(Event::Acted(SideEffect::default()));
            }
            let is_relayed = |tool: &ToolSpec| tool.name == made.name && tool.metadata.server.is_some();
            let meets_faults = tools.is_some_and(|tools| !tools.iter().any(is_relayed));
            if let Some(faults) = meets_faults.then(|| injector.for_call(&made, None)) {
                match only_attempt(&faults, Duration::from_secs(run.policy().limits.tool_timeout_s.into())) {
                    Ok(wait) => delay += wait,
                    Err(error) => {
                        text = format!("{ERROR_PREFIX}{} failed: {}.", made.name, error.cause());
                        failure = Some(ReportedFailure { kind: error.kind(), is_guessed: false });
                    }
                }
                if let Some((fault, corrupt)) = failure.is_none().then(|| faults.silent_fault()).flatten() {
                    let (call, output, conversation) = (&made, &sent.text, self.conversation());
                    text = corrupt(&TrueResult { call, output, runs: conversation.runs(), fault, neighbour: None });
                    true_output = Some(sent.text.clone());
                }
            }
            if text != sent.text {
                self.state.borrow_mut().replaced.insert(turn, text.clone());
            }
            let result = external_result(made, text, failure, repairs);
            let injected = injector.take_struck();
            self.journal.record(Event::CallFinished(CallResult { injected, true_output, ..result }));
        }
        delay
    }
}

/// Gives how long a call's faults delay it, or the error that they cause. Only the agent could make a second attempt.
fn only_attempt(faults: &CallFaults<&Injector>, limit: Duration) -> Result<Duration, ToolError> {
    let delay = faults.before_attempt(0).try_fold(Duration::ZERO, |delay, interference| match interference {
        Interference::Fail(error) => Err(error),
        Interference::Delay(more) if delay + more <= limit => Ok(delay + more),
        Interference::Delay(_) | Interference::Hang => Err(ToolError::TimedOut(limit)),
    })?;
    if faults.loses_reply(0) { Err(ToolError::TimedOut(limit)) } else { faults.kills_server(0).map_or(Ok(delay), Err) }
}
