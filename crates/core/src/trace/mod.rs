//! Defines the trace: the append-only events of a conversation, which are the only durable state.
//!
//! [`Event`] is what is stored. [`Conversation`] folds events into runs, from which come both the cards and the
//! history that the model is sent.

mod call;
mod conversation;
mod event;
pub mod file;
mod journal;
mod lost_calls;
mod migrate;
mod recovery;
mod run;
mod secret_masking;
pub mod side_effect;
mod step_index;
pub mod steps;
pub mod stored;
mod summary;
mod tool_side;
pub mod world_state;
mod write_check;
pub mod write_similarity;
pub mod writes;

pub use call::{
    Call, CallResult, CallState, Choice, FailedAttempt, FailureKind, KnownFrom, PendingDecision, Repair, Status,
};
pub use conversation::{Conversation, remembered};
pub use event::{
    AnswerProblems, Contradiction, ContradictionKind, Entry, Event, FailedRequest, Failure, ForcedCallRequest,
    ForcedCallResult, Fork, ForkEdit, Note, Origin, Outcome, OutcomeKind, RejectionReason, RequestOptions, RunStart,
    ToolChange,
};
pub use journal::{Journal, Observer};
pub use run::{Iteration, Run};
pub use side_effect::{Change, SideEffect};
pub use step_index::StepIndex;
pub use summary::{Annotations, Cost, Difference, Grounding, NormalizedText, ReplyKind, StepSnapshot};
pub use tool_side::{Delivery, ToolSide};
pub use write_check::{CheckRecord, CheckResult};
