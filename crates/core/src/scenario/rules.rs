//! What a user can say about a tool's writes, whether the tool is their own, a server's or another agent's.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::schema::properties;
use super::{Effect, Traits};
use crate::base::text::quote;

/// What is said about one tool. Whatever is left out stays as the tool's own definition has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolRules {
    /// What calling it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// The parameters that make two writes the same.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub key: Vec<String>,
}

impl ToolRules {
    /// Puts what these rules say in place of what `traits` had.
    pub fn apply(&self, traits: &mut Traits) {
        if let Some(effect) = self.effect {
            (traits.effect, traits.is_guessed) = (effect, false);
        }
        if !self.key.is_empty() {
            traits.key.clone_from(&self.key);
        }
    }

    /// Says what is wrong with these rules for a tool that has this name and these parameters.
    pub fn validate(&self, name: &str, parameters: &Value) -> Result<(), String> {
        let is_stray = |field: &&String| properties(parameters).all(|(known, _)| known != *field);
        match self.key.iter().find(is_stray) {
            Some(stray) => Err(format!("the key of {name} names {}, which is not one of its parameters", quote(stray))),
            None => Ok(()),
        }
    }
}
