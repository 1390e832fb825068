//! The Trials page.

mod arms;
mod charts;
mod extra_arm;
mod findings;
mod form;
mod form_state;
mod grid;
mod state;
mod view;

pub use extra_arm::{Difference, ExtraArm};
pub use form_state::{Faults, QuestionSet, TrialsForm};
pub use grid::inspector;
pub use state::{MAX_BATCHES, SavedBatch, Stint, Trials};
pub use view::page;
