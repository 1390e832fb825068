//! Tests trials, suites, searches, forks, imports and exports, on runs that `stage` makes.

#![cfg(test)]

mod comparisons;
mod fault_search;
mod forks;
mod import;
mod incidents;
mod saved_sessions;
mod secrets;
mod stand_ins;
mod suites;
mod trial_runner;
mod trials;
mod wording;
