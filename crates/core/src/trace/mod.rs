//! The trace: the append-only events of a conversation, and the only durable state.
//!
//! [`Event`] is what is stored. [`Conversation`] folds events into runs, from which come both the cards and the
//! history that the model is sent.

mod call;
mod conversation;
mod event;
pub mod file;
mod journal;
mod migrate;
mod recovery;
mod run;
mod secret_masking;
pub mod stored;
mod summary;
pub mod world_state;
mod write_check;
pub mod write_similarity;
pub mod writes;

pub use call::{Call, CallResult, CallState, Choice, Decision, FailedAttempt, FailureKind, Repair, Status};
pub use conversation::{Conversation, remembered};
pub use event::{
    Contradiction, Edited, Ending, Entry, Event, FailedRequest, Failure, Findings, Flaw, Fork, Invitation, Invited,
    Note, Origin, Outcome, Plan, Rule, RunStart,
};
pub use journal::{Journal, Observer};
pub use run::{Iteration, Run};
pub use summary::{Backing, Cost, Difference, Gist, Marks, Masked, Moment, Spot};
pub use world_state::{Act, Change};
pub use write_check::{Check, Finding};
