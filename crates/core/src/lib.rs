//! Holds everything in Rebound that decides: the agent's loop, its defences, the staged faults and the trace.
//!
//! This crate never does I/O, never reads a clock of its own, and knows no tool by name. Time, bytes and code in a
//! sandbox all come in through traits. The only chance that is not seeded is that of an idempotency key.
//!
//! Read [`trace::Event`] first, since a trace is the only durable state. Then read [`agent::next_step`], which decides
//! from a trace what happens next, and [`pipeline::ToolPipeline`], which takes one call to its result.
//!
//! No two files import each other. [`defences::Defence`] and [`faults::FaultKind`] are lists that any module may name,
//! since policies and traces store them.
//!
//! This crate is internal, so its items may change in any release.

pub mod agent;
pub mod checks;
pub mod config;
pub mod defences;
pub mod faults;
pub mod grounding;
pub mod pipeline;
pub mod schema;
mod table;
pub mod tools;
pub mod trace;
pub mod verdict;
pub mod wording;
