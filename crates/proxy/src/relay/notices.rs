//! Words what the user should read in the relay's log.

use rebound_base::json::text_at;
use rebound_base::text::list;
use rebound_core::config::Scenario;
use rebound_core::trace::Call;
use rebound_core::wording::Label;
use rebound_eval::stand_ins;
use serde_json::json;

use super::staged_tool::CallScope;
use super::tool_list::ToolList;

/// Words the faults that struck a call, and how to clear the record if it is in doubt.
pub(super) fn of_call(call: &Call, scope: &CallScope) -> Vec<String> {
    let (signature, injected) =
        (call.asked.signature(), list(scope.logged.borrow().injected.iter().map(|it| it.label())));
    let struck = (!injected.is_empty()).then(|| format!("Injected into {signature}: {injected}."));
    let ids = scope.write_guard.as_ref().map(|guard| guard.open_ids(call)).unwrap_or_default();
    let in_doubt = (!ids.is_empty()).then(|| {
        let advice = "Once you know whether it happened, run: rebound writes --clear";
        format!("{signature} ({}) may have happened, and is not sent again. {advice} {}", call.label(), ids.join(" "))
    });
    struck.into_iter().chain(in_doubt).collect()
}

/// Words a stand-in for a tool that is down, if its server seems to have one.
pub(super) fn proposed_stand_in(tool: &str, tools: &ToolList) -> Option<String> {
    let proposal = stand_ins::propose(&tools.start.tools, &[], &[]).into_iter().find(|it| it.tool == tool)?;
    let rule = json!({ tool: { "stand_ins": [proposal.stand_in] } });
    Some(format!("{} To let it stand in, give a scenario these \"tools\": {rule}", proposal.reason()))
}

/// Names each tool that the scenario speaks of, and that the server with this label lacks.
pub(super) fn missing_tools(scenario: &Scenario, label: &str, tools: &ToolList) -> Vec<String> {
    let is_missing = |name: &&String| tools.definitions.iter().all(|it| text_at(it, "/name") != **name);
    let named = scenario.faults.iter().flat_map(|fault| &fault.tool).chain(scenario.tools.keys());
    named.filter(is_missing).map(|name| format!("The scenario names {name}, and {label} has no such tool.")).collect()
}
