//! Runs many trials of the same questions under several policies or models, and adds up how they did.
//!
//! A [`batch::Batch`] says what to run: each question, under each [`arm::Arm`], so many times. A [`runner::Runner`]
//! makes each trial, and [`results::Results`] collects them for the files and reports.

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
