//! Words what a scenario stages.

use rebound_base::text::{clip, list};

use crate::config::{Fault, Limits, Outage, Scenario, ToolCatalogue, Trigger};
use crate::faults::{FaultKind, Layer};
use crate::trace::Run;

/// Gives a line for each of its faults, after one for the outage switch if that is on and has a service to strike.
pub fn faults(scenario: &Scenario, tools: &dyn ToolCatalogue) -> Vec<String> {
    let Outage { on, rate } = scenario.outage;
    let service = tools.specs().iter().find_map(|spec| spec.metadata.outage_service.as_ref()).filter(|_| on);
    let outage = service.map(|service| format!("{service} outage, {}", how_often(Trigger::Rate(rate))));
    outage.into_iter().chain(scenario.faults.iter().map(fault)).collect()
}

/// Says which of a run's staged faults never struck, if any. Such a run proves nothing about them.
pub fn never_struck(run: &Run) -> Option<String> {
    let mut faults: Vec<String> = run.unstruck_faults().into_iter().map(fault).collect();
    let Outage { on, rate } = run.start.scenario.outage;
    // A call that the breaker kept from its tool never met the outage, and its card says why.
    let mut tried = run.calls().filter(|call| call.was_tried());
    let is_exposed = tried.any(|call| run.metadata_of(call.invocation()).is_some_and(|it| it.outage_service.is_some()));
    if on && is_exposed && !run.annotations().injected.contains(&FaultKind::Outage) {
        faults.push(format!("the outage, which only fails a call {}", how_often(Trigger::Rate(rate))));
    }
    // The proxy's faults last for a whole conversation, so they may be due in another run.
    (!faults.is_empty() && !run.is_external()).then(|| format!("Staged, but never struck: {}.", faults.join("; ")))
}

/// Lists all that a scenario holds besides its question, with a line for each part.
pub fn contents(scenario: &Scenario, tools: &dyn ToolCatalogue) -> Vec<String> {
    let own: Vec<&str> = scenario.own_tools.iter().map(|tool| tool.name.as_str()).collect();
    let mut lines = vec![format!("{}, seed {}", scenario.policy.name(), scenario.seed)];
    lines.extend((!scenario.world.is_empty()).then(|| format!("The world {}", clip(&scenario.world, 60))));
    lines.extend(faults(scenario, tools).into_iter().map(|fault| format!("Fault: {fault}")));
    lines.extend((scenario.policy.limits != Limits::default()).then(|| "Limits of its own".into()));
    lines.extend((scenario.system != Scenario::USUAL_SYSTEM).then(|| "A system prompt of its own".into()));
    lines.extend((!own.is_empty()).then(|| format!("Own tools, with their code: {}", list(&own))));
    lines.extend((!scenario.notes.is_empty()).then(|| "Notes for its tools".into()));
    lines.extend((!scenario.state.is_empty()).then(|| "A starting state".into()));
    lines.extend(Some(switched_off(scenario)).filter(|off| !off.is_empty()).map(|off| format!("Off: {}", list(off))));
    lines
}

/// Lists the tools that are off. In a world of its own, it goes without saying that the built-in ones are.
pub fn switched_off(scenario: &Scenario) -> Vec<&String> {
    let is_own = |name: &&String| scenario.own_tools.iter().any(|tool| tool.name == **name);
    scenario.tools_off.iter().filter(|name| scenario.world.is_empty() || is_own(name)).collect()
}

/// Names the parts in which two scenarios differ. Questions and seeds do not count.
pub fn differences(one: &Scenario, other: &Scenario) -> Vec<&'static str> {
    let parts = [
        (one.policy != other.policy, "policy"),
        (one.faults != other.faults || one.outage.on != other.outage.on, "faults"),
        (one.own_tools != other.own_tools || one.tools_off != other.tools_off, "tools"),
        (one.system != other.system, "system prompt"),
    ];
    parts.into_iter().filter_map(|(differs, part)| differs.then_some(part)).collect()
}

/// Words a fault's kind, its target if it has one, and its trigger.
pub fn fault(fault: &Fault) -> String {
    let (kind, layer) = (fault.kind.label(), fault.kind.layer());
    let when = match fault.trigger {
        Trigger::Nth(number) if layer == Layer::Server => format!("at request {number}"),
        Trigger::Nth(number) if layer == Layer::Model && !fault.kind.garbles_a_call() => format!("at reply {number}"),
        other => how_often(other),
    };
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
        Trigger::Nth(number) => format!("at call {number}"),
        Trigger::Rate(rate) => format!("{:.0}% of the time", rate * 100.0),
    }
}
