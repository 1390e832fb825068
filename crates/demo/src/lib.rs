//! Holds what Rebound ships beside its core: the sample tools, live data, memory, the lessons, and the demo model that
//! knows them.
//!
//! This crate is internal. Its items may change in any release.

pub mod bundled;
pub mod lessons;
pub mod memory;
pub mod model;
pub mod sample;
mod typed_tool;
