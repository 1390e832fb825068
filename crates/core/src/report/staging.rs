//! What a scenario stages, in words.

use crate::scenario::{Catalogue, Fault, Outage, Scenario, Trigger};

pub fn faults(scenario: &Scenario, tools: &dyn Catalogue) -> Vec<String> {
    let Outage { on, rate } = scenario.outage;
    let service = tools.specs().iter().find_map(|spec| spec.traits.outage_service.as_ref()).filter(|_| on);
    let outage = service.map(|service| format!("{service} outage, {}", how_often(Trigger::Rate(rate))));
    outage.into_iter().chain(scenario.faults.iter().map(fault)).collect()
}

/// Its kind, its target if it has one, and its trigger.
fn fault(fault: &Fault) -> String {
    let (kind, when) = (fault.kind.label(), how_often(fault.trigger));
    match &fault.tool {
        Some(tool) if fault.kind.has_target() => format!("{kind} on {tool}, {when}"),
        _ => format!("{kind}, {when}"),
    }
}

fn how_often(trigger: Trigger) -> String {
    match trigger {
        Trigger::Always => "always".into(),
        Trigger::First(1) => "the first time".into(),
        Trigger::First(times) => format!("the first {times} times"),
        Trigger::Rate(rate) => format!("{:.0}% of the time", rate * 100.0),
    }
}
