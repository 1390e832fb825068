//! Defines what a trace stores. These types are the file format: read `rebound_base::versioned` before changing one.

use std::sync::Arc;

use rebound_base::time::Timestamp;
use rebound_llm::{Invocation, ModelError, ModelSetup, Reply, ToolCall};
use serde::{Deserialize, Serialize};

use super::{CallResult, CheckRecord, Choice, FailedAttempt, SideEffect, StepIndex, ToolSide};
use crate::config::{Scenario, ToolSpec};
use crate::defences::Defence;
use crate::faults::FaultKind;

/// An event with its time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// When it happened. In an imported run it is zero, and is left out of the file.
    #[serde(default, skip_serializing_if = "is_unknown")]
    pub at: Timestamp,
    /// What happened.
    pub event: Event,
}

fn is_unknown(at: &Timestamp) -> bool {
    *at == Timestamp::default()
}

/// One thing that has happened. It belongs to the last run, its last iteration and that iteration's first unfinished
/// call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A run begins, set up like this.
    RunStarted(Arc<RunStart>),
    /// An iteration begins, whose request has these options.
    IterationStarted(RequestOptions),
    /// One attempt at the iteration's request has failed.
    RequestFailed(FailedRequest),
    /// The server has no such route, or refuses an optional field, so requests go on with this set-up.
    ModelAdapted(ModelSetup),
    /// The model's reply is whole.
    Replied {
        /// The reply, as the staged faults have left it.
        reply: Reply,
        /// The faults that struck it.
        injected: Vec<FaultKind>,
        /// The calls that the model really made, if a fault has changed or removed them.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        true_calls: Vec<Invocation>,
    },
    /// The model was asked for a call, after a reply that had none. A call that comes of it belongs to the same
    /// iteration.
    #[serde(rename = "invited")]
    CallForced(Box<ForcedCallResult>),
    /// The calls that a reply wrote as text are taken for its own.
    CallsSalvaged {
        /// The defence that read them.
        defence: Defence,
        /// The calls, of which each only reads.
        calls: Vec<ToolCall>,
    },
    /// The reply is neither run nor taken as the answer.
    ReplyRejected(RejectionReason),
    /// A staged fault has struck the request or the call that is under way.
    Struck(FaultKind),
    /// A client has sent a call, with no model's reply before it. It makes an iteration of its own.
    CallReceived(ToolCall),
    /// The call's turn has come.
    CallStarted,
    /// A change will run like this, which is not as it was asked for. The run may end before its result can say so.
    CallAmended(Invocation),
    /// The call has changed something, whether or not its reply arrives.
    Acted(SideEffect),
    /// One attempt at the tool has failed in a way that may pass.
    AttemptFailed(FailedAttempt),
    /// The lookup that the call's tool declares has been made.
    Checked(CheckRecord),
    /// `rebound mcp` has seen this of the call.
    Relayed(ToolSide),
    /// The call waits for the user's choice.
    Paused,
    /// The call waits to be allowed or refused.
    ConsentAsked,
    /// The call repeats a write that may have happened, and waits to be allowed or refused.
    RepeatAsked,
    /// The user has made the choice that the call waited for.
    Resumed(Choice),
    /// The call has its one result.
    CallFinished(CallResult),
    /// An MCP server's tools have changed, after the last call of this iteration.
    ToolsChanged(ToolChange),
    /// The run is over.
    RunEnded(Outcome),
}

/// The tools of a run after their servers have been asked again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolChange {
    /// Every tool that is on offer from now on.
    pub tools: Vec<ToolSpec>,
    /// What the model is told about the difference.
    pub note: String,
}

impl Event {
    /// Makes the event of a reply that no fault has touched.
    pub fn replied(reply: Reply) -> Self {
        Self::Replied { reply, injected: Vec::new(), true_calls: Vec::new() }
    }
}

/// Everything that a run was set up with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunStart {
    /// The question, and what it is asked under.
    pub scenario: Scenario,
    /// How the run came about.
    pub origin: Origin,
    /// The model that is asked.
    pub model: ModelSetup,
    /// The system message exactly as sent: the scenario's prompt, then any memory.
    pub system: String,
    /// The remembered texts that `system` holds, or `None` if memory was off.
    pub memory: Option<Vec<String>>,
    /// Whether the built-in tools used live services instead of sample data.
    pub live_data: bool,
    /// The tools on offer, in the order in which the model sees them.
    pub tools: Vec<ToolSpec>,
    /// Whole sentences for the user on how the tools came to be these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The MCP servers that did not list their tools, so that the run went without those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_servers: Vec<String>,
    /// The parts of another agent's run that Rebound could not read, each in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<String>,
    /// Where it parts from another run, if it was copied from one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fork: Option<Fork>,
}

impl RunStart {
    /// Starts a run of another agent's, which has no memory or live data of Rebound's.
    pub fn external(origin: Origin, scenario: Scenario, model: ModelSetup, tools: Vec<ToolSpec>) -> Self {
        let system = scenario.system.clone();
        let (memory, live_data, notes, missing_servers, unread, fork) = Default::default();
        Self { scenario, origin, model, system, memory, live_data, tools, notes, missing_servers, unread, fork }
    }
}

/// Where a run parts from the one that it was copied from. What comes before that is its parent's, under the old set-up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fork {
    /// The title of that conversation.
    pub parent: String,
    /// The card at which the two part.
    pub at: StepIndex,
    /// What the user changed.
    pub edited: ForkEdit,
}

/// What the user has changed in a fork.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ForkEdit {
    /// The user wrote a call's result.
    Result,
    /// The user made a call fail.
    Error,
    /// The user wrote the model's reply.
    Reply,
    /// The user changed the description of this tool.
    Description(String),
    /// The user changed the system prompt.
    System,
    /// The user switched this defence on or off.
    Defence(Defence),
}

impl ForkEdit {
    /// Whether the user wrote what a tool or the model is supposed to have said. No scenario can bring that back.
    pub fn is_user_written(&self) -> bool {
        matches!(self, Self::Result | Self::Error | Self::Reply)
    }
}

/// How a run came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The user sent a message.
    Asked,
    /// The user tried the last question again, so this run takes the place of the one before it in the history.
    TriedAgain,
    /// It is one side of a comparison. It sees the earlier runs, but its breakers start closed.
    Rerun,
    /// It was made from another program's transcript, so it has no times, seed or policy.
    Imported,
    /// It is another agent's, which the proxy saw go by.
    Proxied,
}

/// How an iteration's request differs from simply sending the history again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestOptions {
    /// Whether the model is offered its tools.
    pub with_tools: bool,
    /// Whether the calls are left out of the history, so that only the note restates their results.
    pub from_digest: bool,
    /// The model's sampling seed.
    pub seed: u32,
    /// The texts that defences add to the end of the history.
    pub notes: Vec<Note>,
}

impl RequestOptions {
    /// A request that sends the history as it is, with its tools.
    pub const PLAIN: Self = Self { with_tools: true, from_digest: false, seed: 0, notes: Vec::new() };
}

/// Text that a defence adds to the history, as a user message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// The defence that adds it.
    pub defence: Defence,
    /// What the model is told.
    pub text: String,
}

/// One attempt at a model request that brought no whole reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedRequest {
    /// Why it failed.
    pub error: ModelError,
    /// The text that had arrived. It is shown, and never sent back.
    pub partial: String,
    /// The staged faults that struck it.
    pub injected: Vec<FaultKind>,
    /// The wait before it is sent again, or `None` if it is not.
    pub retry_in_ms: Option<u64>,
}

/// Why a reply can be neither run nor shown as the answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RejectionReason {
    /// It has no text, no calls and no thinking.
    Empty,
    /// Tokens were generated but nothing arrived: Ollama discards calls that it cannot parse.
    Dropped,
    /// The model thought, and then said nothing.
    OnlyThinking,
    /// The reply hit the token limit.
    Cut,
    /// It was cut off because it said the same thing over and over.
    Repeating,
    /// It writes a call as text.
    LeakedCall,
    /// It writes what looks like a tool's result.
    ImitatedResult,
    /// Ollama reported that it could not parse a call.
    UnparsedCall,
    /// It has calls, although the request offered no tools.
    UnofferedCall,
    /// It is a draft answer that disagrees with the results.
    Answer(AnswerProblems),
}

/// Where a draft answer and the tool results disagree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AnswerProblems {
    /// The values that the trace shows to be wrong.
    #[serde(default)]
    pub contradictions: Vec<Contradiction>,
    /// The other values, as written, that have no source. By themselves they only get a mark.
    pub unsupported: Vec<String>,
    /// The calls whose results the draft passes over.
    pub ignored: Vec<String>,
    /// The tools that fit the question and were not tried. Only files of format version 1 have any.
    pub untried: Vec<String>,
}

/// A value in a draft that a call shows to be wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contradiction {
    /// In which way it is wrong.
    pub rule: ContradictionKind,
    /// What the draft says.
    pub claim: String,
    /// What the call gave instead. It is empty if the call failed.
    pub given: String,
    /// The call that contradicts it.
    pub call: Invocation,
}

/// The ways in which a value can contradict a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ContradictionKind {
    /// It is one slip away from what the call gave.
    NearMiss,
    /// It has the right size and the wrong sign.
    LostSign,
    /// It is given for a call that gave nothing.
    FailedCall,
}

/// One more request, whose reply may only be a call or "none".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForcedCallRequest {
    /// The message that asks for the call.
    pub note: Note,
    /// The tools that it may call.
    pub tools: Vec<String>,
    /// The schema that the reply must fit.
    pub format: serde_json::Value,
}

/// What came of asking the model for a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForcedCallResult {
    /// What was asked.
    #[serde(rename = "invitation")]
    pub forced_request: ForcedCallRequest,
    /// The model's reply, or the error that came in its place.
    pub response: Result<Reply, ModelError>,
    /// The new call in that reply. With `None`, the reply before it stands.
    pub call: Option<ToolCall>,
}

/// How a run ended. [`crate::verdict`] explains how that differs from how well it went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The run has an answer.
    Answered {
        /// The iteration whose reply is the answer, counted from 0.
        iteration: usize,
    },
    /// The run reached its cap on iterations, or its drafts stopped changing.
    Capped,
    /// The user stopped it, or the proxy's client hung up.
    Stopped {
        /// The text of the reply that was arriving.
        partial: String,
    },
    /// Something went wrong that no defence made good.
    Failed(Failure),
    /// The page was closed or reloaded.
    Interrupted,
    /// It was still going when its file was written.
    Exported,
    /// It is another agent's run, whose messages go on, or end, without an answer.
    Unrecorded,
}

/// What made a run fail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    /// A request to the model failed like this.
    Request(ModelError),
    /// The model's last reply was of no use, for this reason.
    Reply(RejectionReason),
    /// A call failed, and errors are not returned to the model.
    Call,
}

impl RejectionReason {
    /// Finds what makes a reply unusable under any policy.
    pub fn of(reply: &Reply) -> Option<Self> {
        /// An end marker and a little white space; any call takes more.
        const TOKENS_OF_SILENCE: u32 = 3;
        if reply.done_reason == Reply::REPEATING {
            Some(Self::Repeating)
        } else if reply.is_cut() {
            Some(Self::Cut)
        } else if !reply.calls.is_empty() || !reply.text().is_empty() {
            None
        } else if !reply.thinking.trim().is_empty() {
            Some(Self::OnlyThinking)
        } else if reply.reply_tokens > TOKENS_OF_SILENCE {
            Some(Self::Dropped)
        } else {
            Some(Self::Empty)
        }
    }

    /// Gives the defence that deals with such a rejection.
    pub fn defence(&self) -> Defence {
        match self {
            Self::Answer(_) => Defence::CheckAnswer,
            Self::UnofferedCall => Defence::BreakLoops,
            _ => Defence::CheckReplies,
        }
    }
}

impl AnswerProblems {
    /// Counts the problems of all kinds.
    pub fn count(&self) -> usize {
        self.contradictions.len() + self.unsupported.len() + self.ignored.len() + self.untried.len()
    }
}

impl Outcome {
    /// Gives its kind, without the details.
    pub fn kind(&self) -> OutcomeKind {
        match self {
            Self::Answered { .. } => OutcomeKind::Answered,
            Self::Capped => OutcomeKind::Capped,
            Self::Stopped { .. } => OutcomeKind::Stopped,
            Self::Failed(_) => OutcomeKind::Failed,
            Self::Interrupted | Self::Exported | Self::Unrecorded => OutcomeKind::Interrupted,
        }
    }
}

/// The kind of an [`Outcome`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutcomeKind {
    /// The run has an answer.
    Answered,
    /// The run reached its cap on iterations.
    Capped,
    /// The run was stopped on purpose.
    Stopped,
    /// The run ended in a failure.
    Failed,
    /// The trace breaks off before the run's own end.
    Interrupted,
}

impl OutcomeKind {
    /// Gives the word for it in the page's `data-outcome`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Answered => "answered",
            Self::Capped => "capped",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
        }
    }
}
