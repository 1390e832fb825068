//! Defines the points at which a defence can act. Every hook does nothing by default, so a defence has only those it needs.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use rebound_base::time::Timestamp;
use rebound_llm::{Arguments, Invocation, ModelError, Reply, ToolDefinition};
use serde_json::Value;

use crate::config::{Limits, Scenario, ToolMetadata, ToolSpec};
use crate::pipeline::{CallContext, Runtime};
use crate::table::table;
use crate::tools::{Tool, ToolError, ToolOutput};
use crate::trace::{Call, CallResult, Outcome, RejectionReason, Repair, Run};

/// What a defence can do. Where a hook gives an `Option`, the first defence that gives something decides, and the card names it.
#[allow(unused_variables)]
pub trait Hooks {
    /// Describes the defence.
    fn about(&self) -> About;

    // A call meets the following hooks in this order.

    /// Mends a call before it is checked against its tool's schema. The tool may not exist yet.
    fn repair(&self, context: &CallContext<'_>, call: &mut Invocation) -> Vec<Edit> {
        Vec::new()
    }

    /// Fits arguments to their schema. The changes only count if the arguments then pass.
    fn coerce(&self, schema: &Value, arguments: &mut Arguments) -> Vec<Edit> {
        Vec::new()
    }

    /// Mends a value in a call that has passed its schema.
    fn repair_value(&self, tool: &dyn Tool, call: &mut Invocation) -> Option<Edit> {
        None
    }

    /// Says why a call that is well formed must not run.
    fn hold(&self, context: &CallContext<'_>, call: &Invocation, tool: &ToolSpec) -> Option<ToolError> {
        None
    }

    /// Lets a call through after all, by giving something. Only the defence that held it is asked.
    fn release<'a>(&self, runtime: &'a Runtime<'a>, call: &'a Invocation, reason: &'a ToolError) -> Pending<'a, ()> {
        pass()
    }

    /// Whether this tool needs [`Self::approve`] under any policy.
    fn is_required_by(&self, tool: &ToolMetadata) -> bool {
        false
    }

    /// Asks someone whether a call may run.
    fn approve<'a>(&self, runtime: &'a Runtime<'a>, call: &'a Invocation) -> Pending<'a, Result<(), ToolError>> {
        pass()
    }

    /// Limits how often a call may reach its tool.
    fn gate(&self, runtime: &Runtime<'_>, call: &Invocation) -> Option<Gate> {
        None
    }

    /// Does whatever must come before the first attempt.
    fn prepare<'a>(&self, runtime: &'a Runtime<'a>, call: &'a Invocation) -> Pending<'a, ()> {
        pass()
    }

    /// Says why the next attempt must leave the state as it is. If the attempt changes it, that is undone.
    fn forbid_change(&self, context: &CallContext<'_>, call: &Invocation) -> Option<ToolError> {
        None
    }

    /// Finds out what came of an attempt that failed. It is asked again, with no error, after the wait before a retry.
    fn verify<'a>(
        &self,
        runtime: &'a Runtime<'a>,
        call: &'a Invocation,
        error: Option<&'a ToolError>,
    ) -> Pending<'a, Verification> {
        pass()
    }

    /// Gives the wait before trying a call or a model request again, after attempt number `attempt` has failed in passing.
    /// Attempts count from 0, `stated` is the wait that was asked for, and `roll` is a seeded number in `0.0..1.0`.
    fn retry(&self, limits: Limits, attempt: u32, stated: Option<Duration>, roll: f64) -> Option<Duration> {
        None
    }

    /// Decides what happens to a call whose attempts have all failed.
    fn recover<'a>(
        &self,
        runtime: &'a Runtime<'a>,
        call: &'a Invocation,
        error: &'a ToolError,
    ) -> Pending<'a, Recovery> {
        pass()
    }

    /// Whether the run goes on after a call has failed.
    fn returns_errors(&self) -> bool {
        false
    }

    /// Whether the model is told why a call failed. `has_acted` says whether this defence had a part in that call.
    fn explains_errors(&self, has_acted: bool) -> bool {
        false
    }

    /// Says what a tool that is down could still answer, for its error to mention.
    fn alternatives(&self, tool: &dyn Tool) -> Option<String> {
        None
    }

    /// Gives the text that the model reads in place of a tool's output. It may also change the output that is recorded.
    fn wrap_output(&self, output: &mut String) -> Option<String> {
        None
    }

    /// Gives a line that tells the model of a repair that this defence has made.
    fn explain_repair(&self, repair: &Repair) -> Option<String> {
        None
    }

    /// Gives a line to end a call's result with.
    fn note_result(&self, run: &Run, result: &CallResult) -> Option<String> {
        None
    }

    // A request to the model meets the following hooks in this order. Each `run` is the one that is open.

    /// Gives the next request another shape than the history with its tools. `rejection` is that of the last reply.
    fn plan(&self, run: &Run, rejection: Option<&RejectionReason>) -> Option<Plan> {
        None
    }

    /// Words the correction after a rejection. Only the defence that rejected the reply is asked.
    fn correct(&self, run: &Run, rejection: &RejectionReason) -> Option<String> {
        None
    }

    /// Gives a message to add to a request that follows results.
    fn note_request(&self, run: &Run) -> Option<String> {
        None
    }

    /// Changes the description that the model gets of a tool.
    fn describe_tool(&self, scenario: &Scenario, tool: &mut ToolDefinition) {}

    /// Gives a test of the text so far, which cuts a streaming reply off as one that repeats itself.
    fn watch_stream(&self, run: &Run) -> Option<StreamWatcher> {
        None
    }

    /// Says why a reply with no calls, or the error that came in its place, is of no use.
    fn check_reply(&self, run: &Run, reply: Result<&Reply, &ModelError>) -> Option<RejectionReason> {
        None
    }

    /// Gives the calls that a reply has written as text, to be run in place of rejecting it.
    fn salvage_calls(&self, run: &Run, rejection: &RejectionReason, text: &str) -> Option<Vec<Invocation>> {
        None
    }

    /// Asks for a call in place of rejecting a reply that has this text.
    fn force_call_instead(&self, run: &Run, rejection: &RejectionReason, text: &str) -> Option<ForcedCall> {
        None
    }

    /// Asks for a call before a draft may stand. The draft is empty if the reply was of no use.
    fn force_call(&self, runs: &[Arc<Run>], draft: &str) -> Option<ForcedCall> {
        None
    }

    /// Says why a draft cannot be the answer.
    fn check_answer(&self, runs: &[Arc<Run>], draft: &str) -> Option<RejectionReason> {
        None
    }

    /// Ends the run after its defence has rejected this many replies. Only the defence that rejected the last is asked.
    fn give_up(&self, run: &Run, rejection: &RejectionReason, rejections: usize) -> Option<Outcome> {
        None
    }

    /// Says what the defence would have done at this moment of an imported run, as words that follow its name. What
    /// [`Self::hold`], [`Self::check_reply`] and [`Self::check_answer`] would have done is worded without this.
    fn review(&self, run: &Run, moment: &Moment<'_>) -> Option<String> {
        None
    }
}

/// Says whether a reply repeats itself, from all its text so far.
pub type StreamWatcher = Box<dyn FnMut(&str) -> bool>;

/// The outcome of a hook that may have to wait.
pub type Pending<'a, T> = LocalBoxFuture<'a, Option<T>>;

fn pass<'a, T: 'a>() -> Pending<'a, T> {
    ready(None).boxed_local()
}

/// How a defence is shown and used.
pub struct About {
    /// The failure that it answers.
    pub concern: Concern,
    /// Its name on the page.
    pub name: &'static str,
    /// One sentence on what it does.
    pub explanation: &'static str,
    /// Whether it is consulted before the others, whatever its place in the list.
    pub goes_first: bool,
    /// Whether it stays out of Guarded, because it is new, needs a person, or carries something between conversations.
    pub is_opt_in: bool,
    /// Whether it can act in the model proxy, which never runs a tool.
    pub works_in_proxy: bool,
    /// Whether it can act in `rebound mcp`, which never sees the model.
    pub works_in_relay: bool,
}

impl About {
    /// Describes a defence that is part of Guarded, is consulted in its turn, and stays out of the proxy and the relay.
    pub const fn new(concern: Concern, name: &'static str, explanation: &'static str) -> Self {
        Self {
            concern,
            name,
            explanation,
            goes_first: false,
            is_opt_in: false,
            works_in_proxy: false,
            works_in_relay: false,
        }
    }
}

table! {
    /// The failure that a defence answers.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Concern: &'static str {
        ToolFails => "When a tool or the server fails",
        BadCall => "When a call is wrong",
        Stuck => "When the model is stuck",
        WrongAnswer => "When the answer is wrong",
        Write => "When a tool changes things",
    }
}

impl Concern {
    /// Gives the heading under which the page lists its defences.
    pub fn title(self) -> &'static str {
        self.row()
    }
}

/// One change to a call.
pub struct Edit {
    /// What was changed: "tool name", "argument name", or an argument's name for its value.
    pub subject: String,
    /// What the model wrote.
    pub from: String,
    /// What it became.
    pub to: String,
}

/// A limit on the attempts at a call.
#[derive(Clone, Copy)]
pub enum Gate {
    /// The call gets one attempt.
    Probe,
    /// The call is skipped, as all are until this time.
    ClosedUntil(Timestamp),
}

/// What came of a failed attempt at a write.
pub enum Verification {
    /// It happened, and this stands for its result.
    Happened(Answer),
    /// Making it again cannot do it twice.
    SafeToRetry,
    /// It may have happened.
    InDoubt,
}

/// What happens to a call whose attempts have all failed.
pub enum Recovery {
    /// Something else stands in for the tool's result.
    StandIn(Answer),
    /// The tool is tried again, past any gate.
    TryAgain,
    /// The call fails, and the model is told this.
    Fail(String),
    /// The user goes on without the call, and the model is told this under any policy.
    Skip(String),
}

/// A call's result, with what the model must know about where it came from.
#[derive(Default)]
pub struct Answer {
    /// The result itself.
    pub output: ToolOutput,
    /// A flag that goes before it.
    pub prefix: &'static str,
    /// A line that goes after it.
    pub note: Option<String>,
    /// The call that gave it, if that was to a stand-in.
    pub stand_in: Option<Box<Invocation>>,
    /// Whether Rebound or the user wrote it, so that it cannot hide an instruction.
    pub is_trusted: bool,
}

/// A request that offers no tools. Each kind holds the message that it ends with.
pub enum Plan {
    /// The calls are left out of the history, and the message restates their results.
    Digest(String),
    /// The history stays whole.
    WrapUp(String),
}

/// One more request, whose reply may only be a call or "none".
pub struct ForcedCall {
    /// The message that asks for it.
    pub text: String,
    /// The tools that it may call. They must only read.
    pub tools: Vec<String>,
    /// The schema that the reply must fit.
    pub format: Value,
}

/// A point in an imported run at which a defence might have acted.
pub enum Moment<'a> {
    /// A call does not fit any tool, for this reason.
    Invalid(&'a Invocation, &'a ToolError),
    /// This defence has repaired a call.
    Repaired(&'a Invocation),
    /// A call has its result.
    Finished(&'a Call),
    /// The run has given its answer, and this change was not seen through.
    LeftUndone(&'a Call),
}
