//! Tools that the user writes in JavaScript.

pub mod schema;
pub mod script;

use std::rc::Rc;

use futures::future::LocalBoxFuture;

use super::{Tool, ToolResult};
use crate::base::time::Timestamp;
use crate::scenario::{OwnTool, ToolSpec, Traits};
use crate::trace::Arguments;

/// Runs code with no network, no storage and no page. Dropping the future stops it.
pub trait Sandbox {
    fn run<'a>(&'a self, body: &'a str, arguments: &'a Arguments) -> LocalBoxFuture<'a, ToolResult>;
}

pub(super) fn runnable(tool: &OwnTool, sandbox: &Rc<dyn Sandbox>) -> Rc<dyn Tool> {
    Rc::new(Sandboxed { tool: tool.clone(), sandbox: sandbox.clone() })
}

struct Sandboxed {
    tool: OwnTool,
    sandbox: Rc<dyn Sandbox>,
}

impl Tool for Sandboxed {
    fn spec(&self) -> ToolSpec {
        let OwnTool { name, description, parameters, effect, .. } = self.tool.clone();
        ToolSpec { name, description, parameters, traits: Traits { effect, ..Traits::default() } }
    }

    fn call<'a>(&'a self, arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, ToolResult> {
        self.sandbox.run(&self.tool.body, arguments)
    }
}
