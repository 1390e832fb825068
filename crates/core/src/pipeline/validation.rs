//! The dispatcher's checks and repairs, for a call that another agent is to carry out.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use rebound_base::time::{Clock, Timestamp};
use rebound_llm::{Arguments, Invocation};

use super::ToolPipeline;
use crate::agent::Unattended;
use crate::config::{Policy, Scenario, ToolSpec};
use crate::faults::Injector;
use crate::tools::{Tool, ToolError, ToolRegistry, ToolResult};
use crate::trace::{CallResult, Journal};

/// Known by its spec alone.
struct Declared(ToolSpec);

impl Tool for Declared {
    fn spec(&self) -> ToolSpec {
        self.0.clone()
    }

    fn call<'a>(&'a self, _arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, ToolResult> {
        ready(Err(ToolError::Unavailable("only its own agent can call it".into()))).boxed_local()
    }
}

pub fn declared(specs: &[ToolSpec]) -> ToolRegistry {
    let mut tools = ToolRegistry::default();
    specs.iter().for_each(|spec| tools.add(Rc::new(Declared(spec.clone()))));
    tools
}

/// A call that may run has `checked` and its repairs, and no outcome yet. Any other has its whole error.
pub fn vet(
    call: &Invocation,
    tools: &ToolRegistry,
    policy: &Policy,
    journal: &Journal,
    clock: &dyn Clock,
) -> CallResult {
    let injector = Injector::new(&Scenario::default(), Rc::new(ToolRegistry::default()));
    ToolPipeline {
        tools,
        policy,
        injector: &injector,
        user: &Unattended,
        clock,
        journal,
        head_starts: Default::default(),
    }
    .vet(call)
}
