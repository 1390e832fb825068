//! The trace: the append-only events of a conversation, and the only durable state.
//!
//! [`Event`] is what is stored. [`Conversation`] folds events into runs, from which come both the cards and the
//! history that the model is sent.

mod call;
mod check;
mod conversation;
mod event;
mod facts;
pub mod file;
mod invocation;
mod journal;
mod judgement;
pub mod likeness;
mod masking;
mod mending;
pub mod record;
mod reply;
mod request;
mod run;
pub mod sources;
pub mod state;
mod version_1;
pub mod writes;

pub use call::{Call, CallResult, CallState, Choice, Decision, FailedAttempt, FailureKind, Repair, Status};
pub use check::{Check, Finding};
pub use conversation::{Conversation, remembered};
pub use event::{
    Contradiction, Edited, Ending, Entry, Event, FailedRequest, Failure, Findings, Flaw, Fork, Invitation, Invited,
    Note, Origin, Outcome, Plan, Rule, RunStart,
};
pub use facts::{Backing, Cost, Difference, Gist, Marks, Masked, Moment, Spot};
pub use invocation::{Arguments, Invocation};
pub use journal::{Journal, Observer};
pub use judgement::{Judgement, Trouble};
pub use reply::{Reply, ToolCall};
pub use request::{ModelError, ModelErrorKind, ModelSetup, WireFormat};
pub use run::{Iteration, Run};
pub use state::{Act, Change};
