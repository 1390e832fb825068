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
//!
//! # Rules
//!
//! - The trace is the only durable state. It holds the exact text that the model was told, so rewording an error never
//!   rewrites an old conversation. Streamed tokens are not events.
//! - Every call gets exactly one result, also after Stop, a crash or a reload.
//! - The loop and the pipeline name no defence, and nothing here names a tool. A tool describes itself.
//! - A defence acts on evidence in the trace. Where it cannot tell, it marks an answer and lets it through, but holds a
//!   write back. It never causes a write, and never overrides a model that declines one.
//! - Decisions are made on values, and `wording` words the outcome last.
//! - Random numbers are keyed by seed, fault, tool, arguments and attempt, so that two policies meet the same faults even
//!   when the model orders its calls differently.
//! - The lookups of one reply wait together, but each is checked, struck and recorded in its turn.
//! - Within a run, each request extends the one before, which keeps Ollama's prompt cache.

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
