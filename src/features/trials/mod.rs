//! Provides the Trials page, which asks many questions several times under different policies and counts the right
//! answers.

mod arms_form;
mod charts;
mod extra_arm;
mod form;
mod form_state;
mod question_table;
mod state;
mod summary_and_failures;
mod view;

pub use extra_arm::{ArmDifference, ExtraArm};
pub use form_state::{QuestionSet, TrialFaults, TrialsForm};
pub use question_table::inspector;
pub use state::{BatchProgress, MAX_BATCHES, SavedBatch, Trials};
pub use view::page;
