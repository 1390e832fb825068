//! The results that an agent sends up, and what the staged faults make of them. By then the tool has run.

use std::time::Duration;

use futures::FutureExt;
use rebound_base::time::{Clock, SimulatedClock, Timestamp, timeout};
use rebound_core::config::Effect;
use rebound_core::faults::{Injector, Spoiler};
use rebound_core::tools::{ERROR_PREFIX, ToolError, ToolRegistry};
use rebound_core::trace::{CallResult, Event, Run, SideEffect, Status};
use rebound_eval::import::ToolMessage;
use rebound_llm::{Invocation, ToolCall};

use crate::Session;

impl Session {
    /// Gives each open call its result, out of `results` and their turns. Returns how long a slow tool delays them.
    /// Only fresh results meet faults: the model has already replied to the others.
    pub(super) fn finish_calls(&self, mut results: Vec<(usize, &ToolMessage)>, are_fresh: bool) -> Duration {
        let run = self.conversation().open_run().cloned();
        let Some((run, injector)) = run.zip(self.state.borrow().injector.clone()) else { return Duration::ZERO };
        let open = run.iterations.last().into_iter().flat_map(|last| &last.calls).filter(|call| call.result.is_none());
        let calls: Vec<ToolCall> =
            open.map(|call| ToolCall { id: call.id.clone(), function: call.asked.clone() }).collect();
        let mut delay = Duration::ZERO;
        for (number, call) in calls.iter().enumerate() {
            let mut result = self.state.borrow_mut().vetted.pop_front().unwrap_or_default();
            let made =
                ToolCall { id: call.id.clone(), function: result.checked.get_or_insert(call.function.clone()).clone() };
            let Some(position) = ToolMessage::position_for(&made, &calls, results.iter().map(|(_, told)| *told)) else {
                let text = "Error: the agent sent no result for this call.".into();
                self.journal.record(Event::CallFinished(CallResult { text, ..CallResult::not_run() }));
                continue;
            };
            let (turn, told) = results.remove(position);
            if number > 0 {
                self.journal.record(Event::CallStarted);
            }
            if run.effect_of(&made.function) != Effect::Reads && told.failure().is_none() {
                self.journal.record(Event::Acted(SideEffect::default()));
            }
            (result.text, result.failure) = (told.text.clone(), told.failure());
            if are_fresh {
                delay += self.inject(&injector, &run, &made.function, &mut result);
            }
            if result.text != told.text {
                self.state.borrow_mut().replaced.insert(turn, result.text.clone());
            }
            result.output = result.failure.is_none().then(|| result.text.clone());
            result.status = match result.failure {
                Some(_) => Status::Error,
                None if result.repairs.is_empty() => Status::Ok,
                None => Status::Repaired,
            };
            result.take_fingerprint(&made.function, &ToolRegistry::default());
            self.journal.record(Event::CallFinished(CallResult { injected: injector.take_struck(), ..result }));
        }
        delay
    }

    /// A call gets one attempt, since only the agent could make another.
    fn inject(&self, injector: &Injector, run: &Run, call: &Invocation, result: &mut CallResult) -> Duration {
        let (faults, clock) = (injector.for_call(call, None), SimulatedClock::starting_at(Timestamp::default()));
        let limit = Duration::from_secs(run.policy().limits.tool_timeout_s.into());
        let error = match clock
            .drive(timeout(&clock, limit, faults.inject(0, &|delay| clock.sleep(delay), &|| ())))
            .now_or_never()
            .flatten()
        {
            Some(Ok(())) if !faults.loses_reply(0) => {
                if let Some(fault) = result.failure.is_none().then(|| faults.silent_fault()).flatten() {
                    let spoiled = Spoiler {
                        call,
                        output: &result.text,
                        runs: self.conversation().runs(),
                        fault,
                        neighbour: None,
                    }
                    .spoil();
                    result.true_output = Some(std::mem::replace(&mut result.text, spoiled));
                }
                return clock.now().since(Timestamp::default());
            }
            Some(Err(error)) => error,
            _ => ToolError::TimedOut(limit),
        };
        (result.text, result.failure) =
            (format!("{ERROR_PREFIX}{} failed: {}.", call.name, error.cause()), Some(error.kind()));
        Duration::ZERO
    }
}
