//! Defines what a user can say about a tool, whether the tool is their own, a server's or another agent's.

use rebound_base::distinct;
use rebound_base::text::quote;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Effect, StandIn, ToolMetadata, WriteCheck};
use crate::schema::keywords::properties;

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
    /// How to find out whether a write that gave no outcome has happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<WriteCheck>,
    /// The other tools for the same job.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stand_ins: Vec<StandIn>,
}

impl ToolRules {
    /// Puts what these rules say in place of what `metadata` had.
    pub fn apply(&self, metadata: &mut ToolMetadata) {
        if let Some(effect) = self.effect {
            (metadata.effect, metadata.is_guessed) = (effect, false);
        }
        if !self.key.is_empty() {
            metadata.key.clone_from(&self.key);
        }
        metadata.stand_ins = distinct(self.stand_ins.iter().chain(&metadata.stand_ins).cloned());
        if self.check.is_some() {
            metadata.check.clone_from(&self.check);
        }
    }

    /// Says what is wrong with these rules for a tool that has this name and these parameters.
    pub fn validate(&self, name: &str, parameters: &Value) -> Result<(), String> {
        let is_stray = |field: &&String| properties(parameters).all(|(known, _)| known != *field);
        let mut given_to_check = self.check.iter().flat_map(|check| check.arguments.values());
        let in_key = self.key.iter().find(is_stray).map(|stray| ("key", stray));
        let in_check = given_to_check.find(is_stray).map(|stray| ("check", stray));
        let in_stand_in =
            self.stand_ins.iter().flat_map(|it| it.arguments.values()).find(is_stray).map(|it| ("stand-in", it));
        if let Some((rule, stray)) = in_key.or(in_check).or(in_stand_in) {
            return Err(format!("the {rule} of {name} names {}, which is not one of its parameters", quote(stray)));
        }
        match &self.check {
            Some(check) if !check.changes.is_empty() && !check.changes.starts_with('/') => Err(format!(
                "the check of {name} watches {}, which must start with a slash, as \"/refunded\" does",
                quote(&check.changes)
            )),
            _ => Ok(()),
        }
    }
}
