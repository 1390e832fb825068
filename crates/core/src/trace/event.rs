//! What a trace stores. These types are the file format: see docs/file-formats.md before changing one.

use std::sync::Arc;

use rebound_base::time::Timestamp;
use rebound_llm::{Invocation, ModelError, ModelSetup, Reply, ToolCall};
use serde::{Deserialize, Serialize};

use super::{CallResult, CheckRecord, Choice, FailedAttempt, SideEffect, StepIndex};
use crate::config::{Scenario, ToolSpec};
use crate::defences::Defence;
use crate::faults::FaultKind;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Zero, and left out, in an imported run.
    #[serde(default, skip_serializing_if = "is_unknown")]
    pub at: Timestamp,
    pub event: Event,
}

fn is_unknown(at: &Timestamp) -> bool {
    *at == Timestamp::default()
}

/// An event belongs to the last run, its last iteration and that iteration's first unfinished call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    RunStarted(Arc<RunStart>),
    IterationStarted(RequestOptions),
    RequestFailed(FailedRequest),
    Replied {
        reply: Reply,
        injected: Vec<FaultKind>,
    },
    /// After a reply with no calls. A call that comes of it belongs to the same iteration.
    #[serde(rename = "invited")]
    CallForced(Box<ForcedCallResult>),
    ReplyRejected(RejectionReason),
    /// A staged fault has struck the request or the call that is under way.
    Struck(FaultKind),
    /// A client has sent a call, with no model's reply before it. It makes an iteration of its own.
    CallReceived(ToolCall),
    CallStarted,
    /// A change as it will run, where that is not as it was asked for. The run may end before its result can say so.
    CallAmended(Invocation),
    /// The call has changed something, whether or not its reply arrives.
    Acted(SideEffect),
    AttemptFailed(FailedAttempt),
    /// The lookup that the call's tool declares has been made.
    Checked(CheckRecord),
    /// The call waits for the user's choice.
    Paused,
    /// The call waits to be allowed or refused.
    ConsentAsked,
    /// The call repeats a write that may have happened, and waits to be allowed or refused.
    RepeatAsked,
    Resumed(Choice),
    CallFinished(CallResult),
    RunEnded(Outcome),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunStart {
    pub scenario: Scenario,
    pub origin: Origin,
    pub model: ModelSetup,
    /// The system message exactly as sent: the scenario's prompt, then any memory.
    pub system: String,
    /// The remembered texts that `system` holds. `None` when memory was off.
    pub memory: Option<Vec<String>>,
    pub live_data: bool,
    pub tools: Vec<ToolSpec>,
    /// Whole sentences for the user on how the tools came to be these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fork: Option<Fork>,
}

impl RunStart {
    /// Starts a run of another agent's, which has no memory or live data of Rebound's.
    pub fn external(origin: Origin, scenario: Scenario, model: ModelSetup, tools: Vec<ToolSpec>) -> Self {
        let system = scenario.system.clone();
        Self { scenario, origin, model, system, memory: None, live_data: false, tools, notes: Vec::new(), fork: None }
    }
}

/// Where a run parts from the one that it was copied from. What comes before that is its parent's, under the old set-up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fork {
    /// The title of that conversation.
    pub parent: String,
    pub at: StepIndex,
    pub edited: ForkEdit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ForkEdit {
    Result,
    Error,
    Reply,
    /// Of this tool.
    Description(String),
    System,
    Defence(Defence),
}

impl ForkEdit {
    /// Whether the user wrote what a tool or the model is supposed to have said. No scenario can bring that back.
    pub fn is_user_written(&self) -> bool {
        matches!(self, Self::Result | Self::Error | Self::Reply)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Asked,
    /// Takes the place of the run before it in the history.
    TriedAgain,
    /// One side of a comparison. It sees the earlier runs, but its breakers start closed.
    Rerun,
    /// Made from another program's transcript. It has no times, seed or policy.
    Imported,
    /// Another agent's, which the proxy saw go by.
    Proxied,
}

/// How an iteration's request differs from simply sending the history again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestOptions {
    pub with_tools: bool,
    /// The calls are left out of the history, and the note restates their results.
    pub from_digest: bool,
    /// The model's sampling seed.
    pub seed: u32,
    pub notes: Vec<Note>,
}

impl RequestOptions {
    /// A request that sends the history as it is, with its tools.
    pub const PLAIN: Self = Self { with_tools: true, from_digest: false, seed: 0, notes: Vec::new() };
}

/// Text that a defence adds to the history, as a user message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub defence: Defence,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedRequest {
    pub error: ModelError,
    /// Text that had arrived. It is shown, and never sent back.
    pub partial: String,
    pub injected: Vec<FaultKind>,
    pub retry_in_ms: Option<u64>,
}

/// Why a reply can be neither run nor shown as the answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RejectionReason {
    Empty,
    /// Tokens were generated but nothing arrived: Ollama discards calls that it cannot parse.
    Dropped,
    OnlyThinking,
    /// The reply hit the token limit.
    Cut,
    /// It was cut off because it said the same thing over and over.
    Repeating,
    LeakedCall,
    ImitatedResult,
    /// Ollama reported that it could not parse a call.
    UnparsedCall,
    /// Calls in reply to a request that offered no tools.
    UnofferedCall,
    Answer(AnswerProblems),
}

/// Where a draft answer and the tool results disagree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AnswerProblems {
    #[serde(default)]
    pub contradictions: Vec<Contradiction>,
    /// Other values, as written, that have no source. By themselves they only get a mark.
    pub unsupported: Vec<String>,
    /// Calls whose results the draft passes over.
    pub ignored: Vec<String>,
    /// Only in format version 1: tools that fit the question and were not tried.
    pub untried: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contradiction {
    pub rule: ContradictionKind,
    /// What the draft says.
    pub claim: String,
    /// What the call gave instead. Empty if it failed.
    pub given: String,
    pub call: Invocation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ContradictionKind {
    NearMiss,
    LostSign,
    FailedCall,
}

/// One more request, whose reply may only be a call or "none".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForcedCallRequest {
    pub note: Note,
    /// The tools that it may call.
    pub tools: Vec<String>,
    /// The schema that the reply must fit.
    pub format: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForcedCallResult {
    #[serde(rename = "invitation")]
    pub forced_request: ForcedCallRequest,
    pub response: Result<Reply, ModelError>,
    /// With `None`, the reply before it stands.
    pub call: Option<ToolCall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The reply of this iteration, counted from 0, is the answer.
    Answered {
        iteration: usize,
    },
    Capped,
    Stopped {
        partial: String,
    },
    Failed(Failure),
    /// The page was closed or reloaded.
    Interrupted,
    /// It was still going when its file was written.
    Exported,
    /// An imported run whose transcript goes on, or ends, without an answer.
    Unrecorded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    Request(ModelError),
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

    pub fn defence(&self) -> Defence {
        match self {
            Self::Answer(_) => Defence::CheckAnswer,
            Self::UnofferedCall => Defence::BreakLoops,
            _ => Defence::CheckReplies,
        }
    }
}

impl AnswerProblems {
    pub fn count(&self) -> usize {
        self.contradictions.len() + self.unsupported.len() + self.ignored.len() + self.untried.len()
    }
}

impl Outcome {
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
    Answered,
    Capped,
    Stopped,
    Failed,
    Interrupted,
}

impl OutcomeKind {
    /// The page's `data-outcome`.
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
