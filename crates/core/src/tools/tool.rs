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

/// Something that a model can call. It is only called with arguments that fit its schema. It returns typed errors, and
/// never words a status.
pub trait Tool {
    /// Describes the tool.
    fn spec(&self) -> ToolSpec;

    /// Carries out one call.
    fn call<'a>(&'a self, arguments: &'a Arguments, now: Timestamp) -> LocalBoxFuture<'a, ToolResult>;

    /// Carries out a reading call before its turn, and must leave nothing behind. With `None`, it is called in its
    /// turn.
    fn prefetch<'a>(&'a self, _arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, Option<ToolResult>> {
        ready(None).boxed_local()
    }

    /// Takes note of a call that it answered before this run was taken up, for a tool whose answers move on.
    fn recall(&self, _arguments: &Arguments) {}

    /// Gives a value to stand in while the tool is down.
    fn fallback<'a>(&'a self, _arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, Option<Fallback>> {
        ready(None).boxed_local()
    }

    /// Says in words what `fallback` has values for.
    fn cached(&self) -> Option<String> {
        None
    }

    /// Gives the usual spelling of a value that it knows under several.
    fn known_value(&self, _written: &str) -> Option<String> {
        None
    }

    /// Gives the same arguments for another record that the tool knows, for the fault that mixes two up.
    fn neighbour(&self, _arguments: &Arguments) -> Option<Arguments> {
        None
    }

    /// Finds an argument that is one clear slip away from a value that the tool knows, and gives its name and that
    /// value.
    fn near_miss(&self, _arguments: &Arguments) -> Option<(&'static str, &'static str)> {
        None
    }
}

/// A value that stands in for a tool that is down.
#[derive(Clone, Debug, PartialEq)]
pub struct Fallback {
    /// The value, as a result's text.
    pub output: String,
    /// The words that complete "This comes from …".
    pub source: String,
}
