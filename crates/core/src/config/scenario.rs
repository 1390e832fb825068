//! Defines a scenario: all that is needed to run something again. It names no server and no model.

use std::collections::{BTreeMap, BTreeSet};

use rebound_base::distinct;
use rebound_base::json::Object;
use rebound_base::text::thousands;
use serde::{Deserialize, Serialize};

use super::{
    CustomTool, Fault, MAX_TOOLS, Outage, Policy, ToolCatalogue, ToolNote, ToolRules, ToolSpec, validate_state,
};
use crate::schema::keywords;

/// A question, with the faults, the policy and the tools that it is asked under.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    /// The user's message.
    pub question: String,
    /// The faults that are staged.
    pub faults: Vec<Fault>,
    /// The outage switch.
    pub outage: Outage,
    /// The seed for the faults' chances and for the model's sampling.
    pub seed: u32,
    /// The defences and limits.
    pub policy: Policy,
    /// The system prompt.
    pub system: String,
    /// The custom tools that are on.
    pub own_tools: Vec<CustomTool>,
    /// What is said, by name, about tools that are defined elsewhere, such as on an MCP server.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tools: BTreeMap<String, ToolRules>,
    /// The built-in tools that are off.
    pub tools_off: Vec<String>,
    /// What the custom tools see as `state` when a conversation starts.
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub state: Object,
    /// The name of the world that its tools come from. It is empty for the sample world.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub world: String,
    /// What earlier failures have taught about its tools. Learn from failures adds these to their descriptions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<ToolNote>,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            question: String::new(),
            faults: Vec::new(),
            outage: Outage::default(),
            seed: 0,
            policy: Policy::default(),
            system: Self::USUAL_SYSTEM.into(),
            own_tools: Vec::new(),
            tools: BTreeMap::new(),
            tools_off: Vec::new(),
            state: Object::new(),
            world: String::new(),
            notes: Vec::new(),
        }
    }
}

impl Scenario {
    /// The system prompt that a scenario has unless it states another.
    pub const USUAL_SYSTEM: &str = "You are a helpful assistant. Look facts up with your tools, and never guess them. \
                                    If a call fails, correct it, or tell the user what you could not find out.";
    /// The most characters in a question or a system prompt, and the most bytes in all the notes.
    pub const MAX_TEXT_LENGTH: usize = 100_000;
    /// The most faults that a scenario may stage.
    pub const MAX_FAULTS: usize = 30;

    /// Adds what this scenario says about a tool to the metadata that it came with. A custom tool's definition has the
    /// last word. Of rules that do not fit the tool, only the effect is used, and [`Self::invalid_rules`] says why.
    pub fn apply_rules(&self, ToolSpec { name, parameters, metadata, .. }: &mut ToolSpec) {
        let own = self.own_tools.iter().find(|tool| tool.name == *name).map(CustomTool::rules);
        for rules in self.tools.get(name).into_iter().chain(&own) {
            match rules.validate(name, parameters) {
                Ok(()) => rules.apply(metadata),
                Err(_) => ToolRules { effect: rules.effect, ..ToolRules::default() }.apply(metadata),
            }
        }
    }

    /// Gives a sentence for each of these tools whose rules cannot be used.
    pub fn invalid_rules(&self, tools: &[ToolSpec]) -> Vec<String> {
        let cause = |tool: &ToolSpec| self.tools.get(&tool.name)?.validate(&tool.name, &tool.parameters).err();
        tools.iter().filter_map(cause).map(|cause| format!("A rule of the scenario is left out: {cause}.")).collect()
    }

    /// Lists the custom tools that cannot be offered, each with what is wrong with its schema.
    pub fn broken_tools(&self) -> impl Iterator<Item = (&str, String)> {
        self.own_tools.iter().filter_map(|tool| Some((tool.name.as_str(), keywords::validate(&tool.parameters).err()?)))
    }

    /// Lists the tools that a fault aims at, and that do not exist. Such a fault never strikes.
    pub fn missing_targets(&self, built_in: &dyn ToolCatalogue) -> Vec<&str> {
        let exists = |name: &str| built_in.metadata(name).is_some() || self.own_tools.iter().any(|it| it.name == name);
        let targets = self.faults.iter().filter(|fault| fault.kind.has_target()).filter_map(|it| it.tool.as_deref());
        distinct(targets.filter(|name| !exists(name)))
    }

    /// Says what keeps it from being used. Every scenario passes this before it runs, and every one from a link or file
    /// before it is used.
    pub fn validate(&self, built_in: &dyn ToolCatalogue) -> Result<(), String> {
        let sizes = [
            (self.question.chars().count(), Self::MAX_TEXT_LENGTH, "characters in the question"),
            (self.system.chars().count(), Self::MAX_TEXT_LENGTH, "characters in the system prompt"),
            (self.faults.len(), Self::MAX_FAULTS, "faults"),
            (self.notes.iter().map(|note| note.text.len()).sum(), Self::MAX_TEXT_LENGTH, "bytes of notes"),
            (self.own_tools.len(), MAX_TOOLS, "own tools"),
        ];
        if let Some((size, limit, what)) = sizes.into_iter().find(|(size, limit, _)| size > limit) {
            return Err(format!("there are {} {what}, and the limit is {}", thousands(size), thousands(limit)));
        }
        if !(0.0..=1.0).contains(&self.outage.rate) {
            return Err(format!("the outage's rate is {}, but must be from 0 to 1", self.outage.rate));
        }
        validate_state(&self.state)?;
        self.faults.iter().try_for_each(Fault::validate)?;
        let mut names = BTreeSet::new();
        for tool in &self.own_tools {
            // In a world of its own, it takes the place of a built-in tool with its name.
            if self.world.is_empty() { tool.validate(built_in) } else { tool.validate_alone() }?;
            if !names.insert(&tool.name) {
                return Err(format!("two own tools are named {}", tool.name));
            }
        }
        self.policy.validate()
    }
}
