//! Running things again: links, comparisons, lessons and trials.

pub mod compare;
pub mod export;
pub mod fork;
pub mod grading;
pub mod import;
pub mod search;
pub mod share_link;
pub mod suite;
pub mod test_case;
pub mod tool_notes;
pub mod trials;
