//! Holds what the tool pipeline and its defences work with.

use std::sync::Arc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use rebound_base::time::{Clock, timeout};
use rebound_llm::Invocation;

use super::User;
use crate::config::{Effect, Scenario};
use crate::faults::Injector;
use crate::tools::{ToolError, ToolRegistry, ToolResult};
use crate::trace::{Call, Choice, Event, Journal, Run};

/// What can be known about a call without running anything.
pub struct CallContext<'a> {
    /// The conversation so far. The call belongs to the last run.
    pub runs: &'a [Arc<Run>],
    /// The tools on offer.
    pub tools: &'a ToolRegistry,
}

impl CallContext<'_> {
    /// Gives what the call's tool does. A tool that has appeared since the run began is not known to it.
    pub fn effect_of(&self, call: &Invocation) -> Effect {
        let run = self.runs.last().filter(|run| run.metadata_of(call).is_some());
        run.map_or(Effect::Unknown, |run| run.effect_of(call))
    }
}

/// Everything that running a call needs. It has no model in it.
#[derive(Clone, Copy)]
pub struct Runtime<'a> {
    /// The tools that may be called.
    pub tools: &'a ToolRegistry,
    /// The policy to run them under, and what is known of them.
    pub scenario: &'a Scenario,
    /// The staged faults.
    pub injector: &'a Injector,
    /// Whoever can be asked for a decision.
    pub user: &'a dyn User,
    /// The clock for timeouts and waits.
    pub clock: &'a dyn Clock,
    /// The history of calls, which each call reads and adds to.
    pub journal: &'a Journal,
}

impl Runtime<'_> {
    /// Lets `read` look at the history as it is now.
    pub fn read<T>(&self, read: impl FnOnce(&CallContext<'_>) -> T) -> T {
        read(&CallContext { runs: self.journal.conversation().runs(), tools: self.tools })
    }

    /// Gives what the call's tool is known to do by now.
    pub fn effect_of(&self, call: &Invocation) -> Effect {
        self.read(|context| context.effect_of(call))
    }

    /// Whether `holds` is true of what has been recorded about the call that is under way.
    pub(crate) fn open_call_is(&self, holds: impl FnOnce(&Call) -> bool) -> bool {
        self.journal.conversation().open_run().and_then(|run| run.open_call()).is_some_and(holds)
    }

    /// Records a pause, and waits for the user. `answer` is made first, so that it can be given as soon as the pause shows.
    pub async fn ask(&self, answer: LocalBoxFuture<'static, Choice>, pause: Event) -> Choice {
        self.journal.record(pause);
        let choice = answer.await;
        self.journal.record(Event::Resumed(choice.clone()));
        choice
    }

    /// Gives how long one attempt may take.
    pub(crate) fn tool_timeout(&self) -> Duration {
        self.scenario.policy.limits.tool_timeout()
    }

    /// Makes a call that the model did not make. It meets no faults, and leaves nothing behind in the state.
    pub(crate) async fn call_unrecorded(&self, call: &Invocation) -> ToolResult {
        let (limit, _restore) = (self.tool_timeout(), self.tools.state_restored_on_drop());
        let outcome = timeout(self.clock, limit, self.tools.call(call, self.clock.now())).await;
        outcome.unwrap_or(Err(ToolError::TimedOut(limit)))
    }
}
