//! Defines the places at which a fault can strike. A fault's file chooses one, and says what happens there.

use std::ops::ControlFlow;
use std::time::Duration;

use rebound_llm::{Arguments, Invocation, Reply, ToolCall};

use super::TrueResult;
use crate::config::{Effect, FaultTarget};
use crate::tools::ToolError;

/// All that there is to one kind of fault.
pub struct Definition {
    /// Its name on cards and in lists.
    pub label: &'static str,
    /// One sentence on what it does.
    pub explanation: &'static str,
    /// Where and how it strikes.
    pub hook: Hook,
}

/// Where a fault strikes, and what it does there.
#[derive(Clone, Copy)]
pub enum Hook {
    /// Fails every attempt at a call with this error.
    FailCall(fn() -> ToolError),
    /// Fails one attempt before it reaches the tool.
    FailAttempt {
        /// Whether the error uses the fault's wait, so that the Lab asks for one.
        uses_wait: bool,
        /// Makes the error, from that wait and the tool's effect.
        error: fn(Duration, Effect) -> ToolError,
    },
    /// Waits before an attempt reaches the tool.
    DelayAttempt(Wait),
    /// Drops the reply to an attempt that has reached the tool.
    LoseReply,
    /// Ends the tool's server once an attempt has reached the tool.
    KillServer,
    /// Takes a tool off the list as it is called, and gives the name under which it comes back, if it does.
    ReplaceTool(fn(&str) -> Option<String>),
    /// Gives another result in place of the true one.
    ReplaceResult(ResultHook),
    /// Does the same, after the tool has been asked about a neighbouring record.
    SwapResult(ResultHook),
    /// Gives the true result with something added.
    AddToResult(ResultHook),
    /// May replace any reply of the model.
    ReplaceReply(ReplyHook),
    /// May put calls in place of the model's words. It has a chance for each call.
    AddCalls(ReplyHook),
    /// May change a reply that has calls.
    EditCalls(ReplyHook),
    /// Gives another text for a reply with no calls, or `None` if it cannot strike this one.
    EditAnswer(fn(&str) -> Option<String>),
    /// Changes the arguments of one call.
    EditArguments {
        /// Gives the changed arguments, or `None` if it cannot strike these.
        garble: fn(&Arguments, Option<&FaultTarget>) -> Option<Arguments>,
        /// Says whether a recorded call could be one that it has changed.
        shows_in: fn(&Invocation) -> bool,
    },
    /// Gives a name that no tool has for one call.
    RenameTool(fn(&str) -> String),
    /// Refuses a request in the server's place.
    RefuseRequest {
        /// The HTTP status.
        status: u16,
        /// The text of the error.
        reason: &'static str,
    },
    /// Lets only the start of a reply through.
    BreakStream {
        /// Whether the stream then stays open, instead of ending.
        hangs: bool,
    },
}

/// Makes the result that the model gets in place of the true one.
pub type ResultHook = fn(&TrueResult<'_>) -> String;

/// Changes a reply if its fault strikes. With `Break`, no other fault touches that reply.
pub type ReplyHook = fn(&mut Reply, &ReplyContext<'_>) -> ControlFlow<()>;

/// What a [`ReplyHook`] is given beside the reply.
pub struct ReplyContext<'a> {
    /// Decides whether the fault strikes a call to this tool. Each use counts as a chance, so ask only where it could.
    pub strikes: &'a dyn Fn(&str) -> bool,
    /// The calls that the model made last, if it may make any now.
    pub last_calls: &'a [ToolCall],
}

/// How long a fault makes an attempt wait.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    /// As long as the staged fault says.
    Stated,
    /// Until the attempt times out.
    Forever,
}

/// The part of the system that seems to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// A tool fails, or gives a wrong result.
    Tool,
    /// The model makes a mistake.
    Model,
    /// The model's server fails.
    Server,
}

impl Hook {
    pub(super) fn layer(self) -> Layer {
        match self {
            Self::FailCall(_) | Self::FailAttempt { .. } | Self::DelayAttempt(_) | Self::LoseReply => Layer::Tool,
            Self::KillServer | Self::ReplaceTool(_) => Layer::Tool,
            Self::ReplaceResult(_) | Self::SwapResult(_) | Self::AddToResult(_) => Layer::Tool,
            Self::ReplaceReply(_) | Self::AddCalls(_) | Self::EditCalls(_) | Self::EditAnswer(_) => Layer::Model,
            Self::EditArguments { .. } | Self::RenameTool(_) => Layer::Model,
            Self::RefuseRequest { .. } | Self::BreakStream { .. } => Layer::Server,
        }
    }

    /// Gives the function that makes a wrong result, if this hook has one.
    pub fn corrupts_result(self) -> Option<ResultHook> {
        match self {
            Self::ReplaceResult(corrupt) | Self::SwapResult(corrupt) | Self::AddToResult(corrupt) => Some(corrupt),
            _ => None,
        }
    }
}
