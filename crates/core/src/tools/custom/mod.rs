//! Runs the tools that the user writes, whether as JavaScript or as a table of results.

pub mod form;
pub mod parameters;
mod result_table;
mod sample_arguments;
pub mod script;
mod sibling_record;

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use rebound_base::json::{Object, find_number, is_rounded_as_a_float};
use rebound_base::time::Timestamp;
use rebound_llm::Arguments;
pub use sample_arguments::sample_arguments;
use serde_json::Value;

use super::{TextResult, Tool, ToolError, ToolOutput, ToolResult};
use crate::config::{CustomTool, ToolSpec};
use crate::trace::side_effect;

/// A world's state, as its tools read and change it.
pub type WorldState = Rc<RefCell<Object>>;

/// One run of a tool's body.
pub struct Script<'a> {
    /// The code to run.
    pub body: &'a str,
    /// What the code sees as `args`.
    pub arguments: &'a Arguments,
    /// What the code sees as `state`. The sandbox keeps it up to date while the body runs, so that what a body did
    /// before it hung is known.
    pub state: &'a WorldState,
}

/// Runs code with no network, no storage and no page. Dropping the future stops it.
pub trait Sandbox {
    /// Runs the script, and gives what it returns.
    fn run<'a>(&'a self, script: Script<'a>) -> LocalBoxFuture<'a, TextResult>;
}

/// Makes a definition into a tool that can be called.
pub(crate) fn runnable(tool: &CustomTool, sandbox: &Rc<dyn Sandbox>, state: &WorldState) -> Rc<dyn Tool> {
    if !tool.has_code() {
        return Rc::new(result_table::ResultTable::new(tool.clone()));
    }
    Rc::new(Sandboxed { tool: tool.clone(), sandbox: sandbox.clone(), state: state.clone() })
}

struct Sandboxed {
    tool: CustomTool,
    sandbox: Rc<dyn Sandbox>,
    state: WorldState,
}

impl Sandboxed {
    /// Refuses a number that JavaScript would round, since the tool would then act on another record than the one named.
    async fn run(&self, arguments: &Arguments, state: &WorldState) -> ToolResult {
        let rounded = |fields: &Object| fields.values().find_map(|it| find_number(it, is_rounded_as_a_float)).cloned();
        let name = &self.tool.name;
        if let Some(number) = rounded(arguments) {
            return Err(ToolError::BadInput(format!(
                "{name} did not run: it is written in JavaScript, which would round {number}. So long a number must be sent as text."
            )));
        }
        if let Some(number) = rounded(&state.borrow()).filter(|_| self.tool.uses_state()) {
            let cause = format!(
                "it did not run, since JavaScript would round {number} in the state. Put that number in quotes."
            );
            return Err(ToolError::Flagged(cause.into()));
        }
        self.sandbox.run(Script { body: &self.tool.body, arguments, state }).await.map(ToolOutput::from)
    }
}

impl Tool for Sandboxed {
    fn spec(&self) -> ToolSpec {
        self.tool.spec()
    }

    fn call<'a>(&'a self, arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, ToolResult> {
        Box::pin(self.run(arguments, &self.state))
    }

    /// Runs the body on a copy of the state, since it may change that whatever its tool declares.
    fn prefetch<'a>(&'a self, arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, Option<ToolResult>> {
        Box::pin(async move {
            let before = self.state.borrow().clone();
            let copy = WorldState::new(before.clone().into());
            let outcome = self.run(arguments, &copy).await;
            side_effect::changes(&before, &copy.take()).is_empty().then_some(outcome)
        })
    }

    fn neighbour(&self, arguments: &Arguments) -> Option<Arguments> {
        let state = Value::Object(self.state.borrow().clone());
        let (name, other) =
            arguments.iter().find_map(|(name, value)| Some((name, sibling_record::sibling(&state, value)?)))?;
        let mut arguments = arguments.clone();
        arguments.insert(name.clone(), other);
        Some(arguments)
    }
}
