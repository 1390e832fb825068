//! Everything in Rebound that decides. It does no I/O: time, chance and bytes come in as arguments, and it knows no tool.
//!
//! Read [`trace::Event`] first, then `agent::step`. Each module names only those listed before it, and `model` and
//! `tools` do not name each other: `base`, `scenario`, `trace`, `model` and `tools`, `faults`, `agent`, `report`, `lab`.
//!
//! This crate is internal. Its items may change in any release.

pub mod agent;
pub mod config;
pub mod defences;
pub mod faults;
pub mod grounding;
pub mod pipeline;
pub mod report;
pub mod schema;
mod table;
pub mod tools;
pub mod trace;
pub mod verdict;
