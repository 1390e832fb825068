//! Tests trials, suites, searches, forks, imports and exports, on runs that `stage` makes.

#![cfg(test)]

mod comparisons;
mod forks;
mod incidents;
mod runner;
mod search;
mod secrets;
mod suites;
mod trials;
