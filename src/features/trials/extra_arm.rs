//! Describes an arm of the Trials form that differs from the last policy in something other than its defences.

use rebound_base::text::quote;
use rebound_core::config::Policy;
use rebound_demo::sample::catalogue;
use rebound_eval::trials::arm::Arm;
use rebound_llm::server::diagnostics::base_url;
use serde::{Deserialize, Serialize};

use crate::features::model_server::Connection;
use crate::features::tools::Worlds;

/// An extra arm, as the form stores it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ExtraArm {
    /// The one thing that the arm changes.
    pub differs_in: ArmDifference,
    /// The new value of that thing: a model's or a world's name, an address, or a prompt.
    pub value: String,
}

/// Says what an extra arm changes.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum ArmDifference {
    /// It has another system prompt.
    #[default]
    System,
    /// It asks another model on the same server.
    Model,
    /// It asks a server at another address.
    Server,
    /// It runs in another world.
    World,
}

impl ExtraArm {
    /// Names the arm's world, if that is what it changes.
    pub fn world(&self) -> Option<&str> {
        (self.differs_in == ArmDifference::World).then(|| self.value.trim())
    }

    /// Builds the arm on `policy`, or says what is missing. An arm on another server has no model until that server has
    /// been asked.
    pub fn arm(&self, policy: Policy, connection: Connection, worlds: Worlds) -> Result<Arm, String> {
        let (arm, value) = (Arm::from(policy), self.value.trim());
        let missing = |what| {
            if value.is_empty() {
                format!("an arm has no {what}")
            } else {
                format!("there is no {what} {}", quote(value))
            }
        };
        Ok(match self.differs_in {
            ArmDifference::System => Arm { system: Some(value.into()), ..arm },
            ArmDifference::Server if value.is_empty() => return Err(missing("address")),
            ArmDifference::Server => Arm { address: Some(base_url(value)), ..arm },
            ArmDifference::Model => {
                let model = connection.models().into_iter().find(|model| model.name == value);
                Arm { model: Some(model.ok_or_else(|| missing("model"))?), ..arm }
            }
            ArmDifference::World => {
                arm.in_world(&worlds.get(value).ok_or_else(|| missing("world"))?.world, &catalogue())
            }
        })
    }
}
