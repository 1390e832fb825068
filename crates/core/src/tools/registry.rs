//! Holds a set of tools, and says which of them a run may call.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rebound_base::json::Object;
use rebound_base::time::Timestamp;
use rebound_llm::Invocation;

use super::custom::{Sandbox, WorldState};
use super::{Tool, ToolError, ToolResult, custom};
use crate::config::{Scenario, ToolCatalogue, ToolSpec};
use crate::trace::{Run, world_state};

/// Tools by name. Their order is fixed, since it is part of the cached prompt.
#[derive(Clone, Default)]
pub struct ToolRegistry {
    specs: Vec<ToolSpec>,
    tools: BTreeMap<String, Rc<dyn Tool>>,
    off: Vec<String>,
    /// The tools that are never offered to a model, and only stand in for others.
    backups: Vec<Rc<dyn Tool>>,
    /// The state that the custom tools share.
    pub state: WorldState,
}

impl ToolRegistry {
    /// Holds another agent's tools, which can be checked against but not called.
    pub fn declared(specs: Vec<ToolSpec>) -> Self {
        Self { specs, ..Self::default() }
    }

    /// Adds a tool, in place of any other with its name.
    pub fn add(&mut self, tool: Rc<dyn Tool>) {
        let spec = tool.spec();
        self.specs.retain(|other| other.name != spec.name);
        self.tools.insert(spec.name.clone(), tool);
        self.specs.push(spec);
    }

    /// Adds a tool that only stands in for others.
    pub fn add_backup(&mut self, tool: Rc<dyn Tool>) {
        self.backups.push(tool);
    }

    /// Describes the tools that only stand in for others.
    pub fn backup_specs(&self) -> impl Iterator<Item = ToolSpec> {
        self.backups.iter().map(|tool| tool.spec())
    }

    /// Gives a copy that shares the state, and also offers the tools that only stand in for others.
    pub(crate) fn with_backups(&self) -> Self {
        let mut registry = self.clone();
        self.backups
            .iter()
            .filter(|it| self.metadata(&it.spec().name).is_none())
            .for_each(|tool| registry.add(tool.clone()));
        registry
    }

    /// Gives a copy with the scenario's rules applied, its custom tools added, and the tools that it turns off switched off.
    pub(crate) fn for_scenario(&self, scenario: &Scenario, sandbox: &Rc<dyn Sandbox>) -> Self {
        let mut registry = Self { off: scenario.tools_off.clone(), state: WorldState::default(), ..self.clone() };
        registry.off.extend(scenario.broken_tools().map(|(name, _)| name.to_owned()));
        registry.specs.iter_mut().for_each(|spec| scenario.apply_rules(spec));
        for tool in &scenario.own_tools {
            registry.add_with_rules(scenario, custom::runnable(tool, sandbox, &registry.state));
        }
        registry
    }

    /// Adds a tool, with what the scenario says about it.
    pub(crate) fn add_with_rules(&mut self, scenario: &Scenario, tool: Rc<dyn Tool>) {
        self.add(tool);
        if let Some(spec) = self.specs.last_mut() {
            scenario.apply_rules(spec);
        }
    }

    /// Gives a copy that shares the state, and lacks the tools of MCP servers.
    pub(crate) fn without_remote_tools(&self) -> Self {
        let mut registry = self.clone();
        registry.specs.retain(|spec| spec.metadata.server.is_none());
        registry
    }

    /// Gives a copy that shares the state, in which each of these tools is gone or has its new name.
    pub(crate) fn with_replaced(&self, replaced: &[(String, Option<String>)]) -> Self {
        let mut registry = self.clone();
        for (old, new) in replaced {
            if let Some((new, tool)) = new.as_ref().zip(registry.tools.remove(old)) {
                registry.specs.iter_mut().filter(|spec| spec.name == *old).for_each(|spec| spec.name.clone_from(new));
                registry.tools.insert(new.clone(), tool);
            }
            registry.specs.retain(|spec| spec.name != *old);
        }
        registry
    }

    /// Lists the names of all its tools, also of those that are off.
    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        self.specs.iter().map(|spec| spec.name.clone())
    }

    /// Brings the state and the tools to where the calls of `runs` have left them.
    pub(crate) fn catch_up(&self, runs: &[Arc<Run>]) {
        self.state.replace(world_state::after(runs));
        for call in world_state::since_reset(runs).iter().flat_map(|run| run.calls()).filter(|call| call.was_tried()) {
            let Invocation { name, arguments } = call.invocation();
            // An attempt that a staged fault failed never reached the tool.
            let is_staged = !call.injected().is_empty();
            let answers = if is_staged { usize::from(call.succeeded()) } else { call.retries() + 1 };
            self.tools.get(name).inspect(|tool| (0..answers).for_each(|_| tool.recall(arguments)));
        }
    }

    /// Lists the tools that are on, in order.
    pub fn offered(&self) -> impl Iterator<Item = &ToolSpec> {
        self.specs.iter().filter(|spec| !self.off.contains(&spec.name))
    }

    /// Gives a guard that puts the state back as it is now, however the work in between ends.
    pub(crate) fn state_restored_on_drop(&self) -> impl Drop + use<> {
        SavedState { shared: self.state.clone(), saved: self.state.borrow().clone() }
    }

    /// Gives the description of a tool, unless it is off.
    pub fn spec(&self, name: &str) -> Option<&ToolSpec> {
        self.offered().find(|spec| spec.name == name)
    }

    /// Gives the tool itself, unless it is off or only declared.
    pub fn tool(&self, name: &str) -> Option<&Rc<dyn Tool>> {
        self.spec(name).and(self.tools.get(name))
    }

    /// Calls a tool by its name.
    pub async fn call(&self, call: &Invocation, now: Timestamp) -> ToolResult {
        let tool =
            self.tool(&call.name).ok_or_else(|| ToolError::Unavailable("only its own agent can call it".into()))?;
        tool.call(&call.arguments, now).await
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
        self.specs.iter().find_map(|spec| self.tools.get(&spec.name)?.known_value(written))
    }
}
