//! A set of tools, and which of them a run may call.

use std::rc::Rc;

use rebound_base::json::Object;

use super::custom::{Sandbox, WorldState};
use super::{Tool, custom};
use crate::config::{Scenario, ToolCatalogue, ToolSpec};

/// The order is fixed, since it is part of the cached prompt.
#[derive(Clone, Default)]
pub struct ToolRegistry {
    /// One for each of `tools`.
    specs: Vec<ToolSpec>,
    tools: Vec<Rc<dyn Tool>>,
    off: Vec<String>,
    /// What the own tools share.
    pub state: WorldState,
}

impl ToolRegistry {
    /// It takes the place of any other with its name.
    pub fn add(&mut self, tool: Rc<dyn Tool>) {
        let spec = tool.spec();
        if let Some(position) = self.specs.iter().position(|other| other.name == spec.name) {
            self.specs.remove(position);
            self.tools.remove(position);
        }
        self.specs.push(spec);
        self.tools.push(tool);
    }

    /// With the scenario's own tools added, and those that it names switched off.
    pub fn for_scenario(&self, scenario: &Scenario, sandbox: &Rc<dyn Sandbox>) -> Self {
        let mut registry = Self { off: scenario.tools_off.clone(), state: WorldState::default(), ..self.clone() };
        registry.off.extend(scenario.broken_tools().map(|(name, _)| name.to_owned()));
        for tool in &scenario.own_tools {
            registry.add_with_rules(scenario, custom::runnable(tool, sandbox, &registry.state));
        }
        registry
    }

    /// Adds a tool, with what the scenario says about it.
    pub fn add_with_rules(&mut self, scenario: &Scenario, tool: Rc<dyn Tool>) {
        self.add(tool);
        if let Some(spec) = self.specs.last_mut() {
            scenario.apply_rules(spec);
        }
    }

    pub fn offered(&self) -> impl Iterator<Item = (&ToolSpec, &dyn Tool)> {
        let all = self.specs.iter().zip(self.tools.iter().map(Rc::as_ref));
        all.filter(|(spec, _)| !self.off.contains(&spec.name))
    }

    /// Gives a guard that puts the state back as it is now, however the work in between ends.
    pub fn state_restored_on_drop(&self) -> impl Drop + use<> {
        SavedState { shared: self.state.clone(), saved: self.state.borrow().clone() }
    }

    pub fn shared(&self, name: &str) -> Option<Rc<dyn Tool>> {
        self.tools.get(self.specs.iter().position(|spec| spec.name == name)?).cloned()
    }

    /// `None` also for a tool that is off.
    pub fn get(&self, name: &str) -> Option<(&ToolSpec, &dyn Tool)> {
        self.offered().find(|(spec, _)| spec.name == name)
    }
}

struct SavedState {
    shared: WorldState,
    saved: Object,
}

impl Drop for SavedState {
    fn drop(&mut self) {
        self.shared.replace(std::mem::take(&mut self.saved));
    }
}

impl ToolCatalogue for ToolRegistry {
    fn specs(&self) -> &[ToolSpec] {
        &self.specs
    }

    fn known_value(&self, written: &str) -> Option<String> {
        self.tools.iter().find_map(|tool| tool.known_value(written))
    }
}
