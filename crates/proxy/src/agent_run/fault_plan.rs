//! Chooses the faults to try on an agent, from the calls that it makes when nothing goes wrong.

use std::collections::HashMap;
use std::sync::Arc;

use rebound_core::config::{Effect, Fault, Trigger};
use rebound_core::faults::FaultKind::{self, *};
use rebound_core::trace::Run;

use crate::relay::CallLog;

/// Only so many calls are tried, since each costs several runs of the agent.
const MAX_CALLS: usize = 20;
/// A slow write takes this long, which is just over the shortest timeout among the usual MCP clients.
const SLOW_WRITE_S: u32 = 6;

/// Lists each fault that fits each call in `runs`, those of the writes first.
pub fn faults_for(runs: &[Arc<Run>], log: &CallLog) -> Vec<Fault> {
    let (mut numbers, mut faults) = (HashMap::<String, u32>::new(), Vec::new());
    let calls = runs.iter().flat_map(|run| run.calls().map(move |call| (run, call)));
    for (run, call) in calls.filter(|(_, call)| call.was_tried()).take(MAX_CALLS) {
        let relayed = log.tool(&call.asked.name).map(|tool| tool.name);
        let only_reads = run.effect_of(&call.asked) == Effect::Reads;
        let kinds: &[FaultKind] = match (&relayed, only_reads) {
            (Some(_), true) => &[Outage, Flaky, RateLimit, Crash, Hang, EmptyResult, ServerDies, ToolVanishes],
            (Some(_), false) => &[ReplyLost, Slow, ServerDies, Outage, Flaky, RateLimit, Crash, Hang, ToolVanishes],
            (None, true) => &[Outage, Flaky, RateLimit, Crash, EmptyResult],
            // The model's side cannot keep a call from its tool, so any other fault would lie about a write.
            (None, false) => &[ReplyLost],
        };
        let tool = relayed.unwrap_or_else(|| call.asked.name.clone());
        let number = *numbers.entry(tool.clone()).and_modify(|number| *number += 1).or_insert(1);
        // An outage covers all of a tool's calls, and a call that fails by itself has no result to empty.
        let fits = |kind: &FaultKind| match kind {
            Outage => number == 1,
            EmptyResult => call.output().is_some(),
            _ => true,
        };
        for kind in kinds.iter().copied().filter(fits) {
            let mut fault = Fault::new(kind, if kind == Outage { Trigger::Always } else { Trigger::Nth(number) });
            fault.tool = Some(tool.clone());
            if kind == Slow {
                fault.wait_s = SLOW_WRITE_S;
            }
            faults.push((only_reads, fault));
        }
    }
    faults.sort_by_key(|(only_reads, _)| *only_reads);
    faults.into_iter().map(|(_, fault)| fault).collect()
}
