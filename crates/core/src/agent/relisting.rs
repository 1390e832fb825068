//! Lists a run's MCP tools again when they may have changed under it, and tells the model what has.

use std::rc::Rc;

use rebound_base::time::Clock;

use crate::tools::mcp::{self, McpServer};
use crate::tools::{ToolRegistry, list_changes};
use crate::trace::{Call, Event, FailureKind, Journal, Run, ToolChange};

/// Gives the tools as they are now, and records that, if they differ from `tools`. It only asks between two iterations,
/// and only if a server has announced a change or has turned a call down.
pub async fn changed_tools(
    servers: &[McpServer],
    tools: &ToolRegistry,
    journal: &Journal,
    clock: &dyn Clock,
) -> Option<ToolRegistry> {
    let (start, was_refused) = {
        let conversation = journal.conversation();
        let run = conversation.open_run().filter(|run| !servers.is_empty() && run.open_call().is_none())?;
        (run.start.clone(), run.iterations.last()?.calls.iter().any(|call| may_be_outdated(run, call)))
    };
    let announced = servers.iter().filter(|server| server.client.take_list_changed()).count();
    if announced == 0 && !was_refused {
        return None;
    }
    let mut relisted = tools.without_remote_tools();
    let listed = mcp::list_all(servers, relisted.names().collect(), clock).await;
    // A server that is down has not changed its tools.
    if listed.missing_servers.iter().any(|server| !start.missing_servers.contains(server)) {
        return None;
    }
    listed.tools.into_iter().for_each(|tool| relisted.add_with_rules(&start.scenario, Rc::new(tool)));
    let [before, now] = [tools, &relisted].map(|tools| tools.offered().cloned().collect::<Vec<_>>());
    let note = list_changes::describe(&before, &now)?;
    journal.record(Event::ToolsChanged(ToolChange { tools: now, note }));
    Some(relisted)
}

/// Whether a call has failed as it would if its tool had been renamed, or had other parameters by now.
fn may_be_outdated(run: &Run, call: &Call) -> bool {
    use FailureKind::{BadInput, Declined, Unexpected};
    run.is_remote(call) && matches!(call.failure(), Some(BadInput | Declined | Unexpected))
}
