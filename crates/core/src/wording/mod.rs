//! Puts a trace into words. Everything here is for people to read, so nothing may decide on it.

pub mod amounts;
pub mod caption;
pub mod effects;
pub mod faults;
pub mod grounding;
mod label;
pub mod no_answer;
pub mod summary;
pub mod tool_health;
pub mod verdict;

pub use label::Label;
