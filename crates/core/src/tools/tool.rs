//! Defines what every tool can do.

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use rebound_base::time::Timestamp;
use rebound_llm::Arguments;

use super::{ToolError, ToolOutput};
use crate::config::ToolSpec;

/// What a call to a tool comes to.
pub type ToolResult = Result<ToolOutput, ToolError>;

/// What the work of a tool that only gives text comes to.
pub type TextResult = Result<String, ToolError>;

/// A tool is only called with arguments that fit its schema. It returns typed errors, and never words a status.
pub trait Tool {
    fn spec(&self) -> ToolSpec;

    fn call<'a>(&'a self, arguments: &'a Arguments, now: Timestamp) -> LocalBoxFuture<'a, ToolResult>;

    /// For a tool that only reads, before the call's turn. It must leave nothing behind. With `None`, it is called in its turn.
    fn prefetch<'a>(&'a self, _arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, Option<ToolResult>> {
        ready(None).boxed_local()
    }

    /// A value to stand in while the tool is down.
    fn fallback<'a>(&'a self, _arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, Option<Fallback>> {
        ready(None).boxed_local()
    }

    /// What `fallback` has values for, in words.
    fn cached(&self) -> Option<String> {
        None
    }

    /// The usual spelling of a value that it knows under several.
    fn known_value(&self, _written: &str) -> Option<String> {
        None
    }

    /// The same call about another record that the tool knows, for the fault that mixes two up.
    fn neighbour(&self, _arguments: &Arguments) -> Option<Arguments> {
        None
    }

    /// An argument that is one clear slip away from a value that the tool knows: its name, and that value.
    fn near_miss(&self, _arguments: &Arguments) -> Option<(&'static str, &'static str)> {
        None
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fallback {
    pub output: String,
    /// Completes "This comes from …".
    pub source: String,
}
