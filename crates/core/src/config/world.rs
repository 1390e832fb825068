//! Defines a world as data: custom tools, their starting state, a system prompt and example questions.

use rebound_base::json::Object;
use rebound_base::text::quote;
use serde::{Deserialize, Serialize};

use super::{CustomTool, Fault, Policy, Scenario, ToolCatalogue, ToolSpec};
use crate::defences::Defence;

/// A setting for an agent, as a file or a link holds it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorldSpec {
    /// Its name on the page.
    pub name: String,
    /// What it is about, in words for the user.
    #[serde(default)]
    pub description: String,
    /// Its system prompt. If that is empty, the scenario's stays.
    #[serde(default)]
    pub system: String,
    /// What its tools see as `state` when a conversation starts.
    #[serde(default)]
    pub state: Object,
    /// The tools that it brings.
    #[serde(default)]
    pub tools: Vec<CustomTool>,
    /// The built-in tools that stay on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub built_in: Vec<String>,
    /// The questions that it suggests.
    #[serde(default)]
    pub examples: Vec<Example>,
}

/// A question that a world suggests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    /// The message to send.
    pub question: String,
    /// What asking it demonstrates, in a few words.
    #[serde(default)]
    pub shows: String,
    /// The faults and policy that it needs. With `None`, it runs as the Lab is set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub staging: Option<ExampleFaults>,
}

/// What an example needs in order to show what it promises. It stands in for the Lab's faults and policy, for one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExampleFaults {
    /// The faults to stage.
    pub faults: Vec<Fault>,
    /// The defences to turn off. The policy is otherwise Guarded.
    #[serde(default)]
    pub without: Vec<Defence>,
    /// The tool timeout in seconds, if it is not the usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_timeout_s: Option<u32>,
}

impl WorldSpec {
    /// Moves a scenario into this world. Its tools take the place of the built-in ones, apart from those of memory. The
    /// scenario's custom tools and state stay.
    pub fn apply_to(&self, scenario: &mut Scenario, built_in: &dyn ToolCatalogue) {
        let own = std::mem::replace(&mut scenario.own_tools, self.tools.clone());
        scenario.own_tools.extend(own.into_iter().filter(|own| self.tools.iter().all(|tool| tool.name != own.name)));
        let is_replaced = |tool: &&ToolSpec| !tool.metadata.remembers && !self.built_in.contains(&tool.name);
        for tool in built_in.specs().iter().filter(is_replaced) {
            if !scenario.tools_off.contains(&tool.name) && self.tools.iter().all(|own| own.name != tool.name) {
                scenario.tools_off.push(tool.name.clone());
            }
        }
        scenario.state.extend(self.state.clone());
        if !self.system.is_empty() {
            scenario.system.clone_from(&self.system);
        }
        scenario.world.clone_from(&self.name);
    }

    /// Says what keeps it from being used, which includes a tool with a broken schema.
    pub fn validate(&self, built_in: &dyn ToolCatalogue) -> Result<(), String> {
        if self.name.trim().is_empty() {
            return Err("the world has no name".into());
        }
        if let Some(unknown) = self.built_in.iter().find(|name| built_in.metadata(name).is_none()) {
            return Err(format!("there is no built-in tool {}", quote(unknown)));
        }
        let mut scenario = Scenario::default();
        self.apply_to(&mut scenario, built_in);
        scenario.validate(built_in)?;
        scenario.broken_tools().next().map_or(Ok(()), |(tool, cause)| Err(format!("in the tool {tool}, {cause}")))
    }
}

impl ExampleFaults {
    /// Gives the scenario these faults and this policy, and turns all its custom tools on.
    pub fn apply(&self, scenario: &mut Scenario) {
        scenario.faults.clone_from(&self.faults);
        scenario.policy = Policy::default();
        self.without.iter().for_each(|defence| scenario.policy.set(*defence, false));
        let limit = &mut scenario.policy.limits.tool_timeout_s;
        *limit = self.tool_timeout_s.unwrap_or(*limit);
        scenario.tools_off.retain(|off| scenario.own_tools.iter().all(|tool| tool.name != *off));
    }
}
