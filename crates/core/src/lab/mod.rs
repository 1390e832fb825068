//! Running things again: links, comparisons, lessons and trials.

pub mod arm;
pub mod baseline;
pub mod challenge;
pub mod compare;
pub mod export;
pub mod fork;
pub mod grading;
pub mod incident;
pub mod lesson;
pub mod link;
pub mod notebook;
pub mod paired;
pub mod proposal;
pub mod proxy;
mod question_text;
pub mod questions;
pub mod replies;
pub mod results;
pub mod results_csv;
pub mod results_file;
pub mod runner;
pub mod search;
pub mod standings;
pub mod statistics;
pub mod suite;
pub mod tool_form;
pub mod trials;
