//! Running things again: scenarios and their links, comparisons, lessons and trials.

pub mod compare;
pub mod grading;
pub mod lesson;
pub mod link;
pub mod questions;
pub mod recordings;
pub mod results;
pub mod statistics;
pub mod tool_form;
pub mod trials;
