//! Lists a run's tools again when they may have changed under it, and tells the model what has.

use std::rc::Rc;

use super::World;
use crate::pipeline::Runtime;
use crate::tools::{ToolRegistry, list_changes, mcp};
use crate::trace::{Call, Event, FailureKind, Run, ToolChange};

/// Gives the tools as they are now, and records that, if they differ from the runtime's. It only looks between two
/// iterations.
pub async fn changed_tools(world: &World, runtime: &Runtime<'_>) -> Option<ToolRegistry> {
    let was_refused = {
        let conversation = runtime.journal.conversation();
        let run = conversation.open_run().filter(|run| run.open_call().is_none())?;
        run.iterations.last()?.calls.iter().any(|call| may_be_outdated(run, call))
    };
    // Servers are only asked if one has announced a change, or has turned a call down.
    let announced = world.servers.iter().filter(|server| server.client.take_list_changed()).count();
    let relisted = if announced > 0 || was_refused { relisted(world, runtime).await } else { None };
    let replaced = runtime.injector.replaced_tools();
    if relisted.is_none() && replaced.is_empty() {
        return None;
    }
    let changed = relisted.as_ref().unwrap_or(runtime.tools).with_replaced(&replaced);
    let [before, now] = [runtime.tools, &changed].map(|tools| tools.offered().cloned().collect::<Vec<_>>());
    let note = list_changes::describe(&before, &now)?;
    runtime.journal.record(Event::ToolsChanged(ToolChange { tools: now, note }));
    Some(changed)
}

/// Asks the servers for their tools. It gives `None` if one has gone down, since that has not changed its tools.
async fn relisted(world: &World, runtime: &Runtime<'_>) -> Option<ToolRegistry> {
    let mut tools = runtime.tools.without_remote_tools();
    let listed = mcp::list_all(&world.servers, tools.names().collect(), runtime.clock).await;
    listed.tools.into_iter().for_each(|tool| tools.add_with_rules(runtime.scenario, Rc::new(tool)));
    let start = runtime.journal.conversation().open_run()?.start.clone();
    listed.missing_servers.iter().all(|server| start.missing_servers.contains(server)).then_some(tools)
}

/// Whether a call has failed as it would if its tool had been renamed, or had other parameters by now.
fn may_be_outdated(run: &Run, call: &Call) -> bool {
    use FailureKind::{BadInput, Declined, Unexpected};
    run.is_remote(call) && matches!(call.failure(), Some(BadInput | Declined | Unexpected))
}
