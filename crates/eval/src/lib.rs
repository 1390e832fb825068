//! Runs things again and judges them: trials, suites, grading, comparisons, forks and the search for what breaks a run.
//! It also moves conversations in and out, as imports, exports and links.
//!
//! Start with [`trials::batch::Batch`], which says what to run, and [`trials::runner::Runner`], which runs it. This
//! crate is internal, so its items may change in any release.

pub mod compare;
pub mod corrections;
pub mod export;
pub mod fork;
pub mod grading;
pub mod import;
pub mod search;
pub mod share_link;
pub mod stand_ins;
pub mod suite;
pub mod test_case;
pub mod tool_notes;
pub mod trials;
