//! The tools that one run may call.

use std::rc::Rc;

use super::live::Services;
use super::memory::MemoryStore;
use super::own::Sandbox;
use super::{Tool, built_in, currency, local_time, memory, population, weather};
use crate::base::time::Clock;
use crate::scenario::{Scenario, ToolSpec};

pub const BUILT_IN_NAMES: [&str; 4] = [weather::NAME, local_time::NAME, population::NAME, currency::NAME];

/// What lies beyond the sample tables. Each part is absent unless the user has turned it on.
#[derive(Clone, Default)]
pub struct Extras {
    pub live: Option<Rc<Services>>,
    pub memory: Option<Rc<dyn MemoryStore>>,
    pub sandbox: Option<Rc<dyn Sandbox>>,
}

pub struct Toolbox(Vec<(ToolSpec, Rc<dyn Tool>)>);

impl Toolbox {
    /// The order is fixed, since it is part of the cached prompt.
    pub fn new(scenario: &Scenario, clock: &Rc<dyn Clock>, extras: &Extras) -> Self {
        let live = extras.live.as_ref();
        let built_in = [
            built_in::tool::<weather::Weather>(clock, live),
            built_in::tool::<local_time::LocalTime>(clock, live),
            built_in::tool::<population::Population>(clock, live),
            built_in::tool::<currency::Currency>(clock, live),
        ];
        let own = extras
            .sandbox
            .iter()
            .flat_map(|sandbox| scenario.own_tools.iter().map(|tool| super::own::runnable(tool, sandbox)));
        let all = built_in.into_iter().chain(extras.memory.iter().flat_map(memory::tools)).chain(own);
        Self(all.map(|tool| (tool.spec(), tool)).filter(|(spec, _)| !scenario.tools_off.contains(&spec.name)).collect())
    }

    pub fn specs(&self) -> impl Iterator<Item = &ToolSpec> {
        self.0.iter().map(|(spec, _)| spec)
    }

    pub fn get(&self, name: &str) -> Option<(&ToolSpec, &dyn Tool)> {
        self.0.iter().find(|(spec, _)| spec.name == name).map(|(spec, tool)| (spec, tool.as_ref()))
    }
}
