//! Defines the arms of a batch, which are the set-ups that it compares.

use rebound_base::text::clip;
use rebound_core::config::{Policy, Scenario, ToolCatalogue, WorldSpec};
use rebound_llm::ModelSetup;
use serde::{Deserialize, Serialize};

/// One arm of a batch: a policy, and whatever else sets it apart from the others. For a field that is `None`, the
/// batch's own setting holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    /// The defences and limits that its runs have.
    pub policy: Policy,
    /// The model that it runs on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelSetup>,
    /// The address of the server that has `model`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// Its system prompt, which also overrides that of `world`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// The world that it runs in. Only this scenario's tools, state, system prompt and world name count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub world: Option<Box<Scenario>>,
}

impl From<Policy> for Arm {
    fn from(policy: Policy) -> Self {
        Self { policy, ..Self::default() }
    }
}

impl Arm {
    /// Moves this arm into another world.
    pub fn in_world(self, world: &WorldSpec, built_in: &dyn ToolCatalogue) -> Self {
        let mut scenario = Scenario::default();
        world.apply_to(&mut scenario, built_in);
        Self { world: Some(Box::new(scenario)), ..self }
    }

    /// Makes an arm for the policy itself, and then one without each of its defences in turn.
    pub fn each_defence_of(policy: &Policy) -> Vec<Self> {
        let without = |defence| {
            let mut policy = policy.clone();
            policy.set(defence, false);
            policy
        };
        [policy.clone()].into_iter().chain(policy.defences.iter().copied().map(without)).map(Self::from).collect()
    }

    /// Names the arm by its policy, and by whatever else it sets.
    pub fn name(&self) -> String {
        let mut parts = vec![self.policy.name()];
        parts.extend(self.model.as_ref().map(|model| format!("on {}", model.label())));
        let host = self.address.as_ref().and_then(|address| address.rsplit("//").next());
        parts.extend(host.map(|host| format!("at {host}")));
        parts.extend(self.world.as_ref().map(|world| format!("in {}", world.world)));
        parts.extend(self.system.as_ref().map(|_| "with another prompt".into()));
        clip(&parts.join(" "), 200)
    }

    /// Gives the batch's `base` scenario with this arm's settings in place of its own.
    pub(super) fn scenario_from(&self, base: &Scenario) -> Scenario {
        let mut scenario = Scenario { policy: self.policy.clone(), ..base.clone() };
        if let Some(Scenario { own_tools, tools_off, state, system, world, .. }) = self.world.as_deref().cloned() {
            scenario = Scenario { own_tools, tools_off, state, system, world, ..scenario };
        }
        Scenario { system: self.system.clone().unwrap_or(scenario.system), ..scenario }
    }
}
