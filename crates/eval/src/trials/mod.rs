//! TODO.

pub mod arm;
pub mod baseline;
pub mod batch;
pub mod paired_comparison;
pub mod progress;
pub mod questions;
pub(crate) mod response_cache;
pub mod results;
pub mod results_csv;
pub mod results_file;
pub mod runner;
pub mod statistics;
pub mod summary;
