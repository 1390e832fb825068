//! What a user can say about a tool's writes, whether the tool is their own, a server's or another agent's.

use serde::{Deserialize, Serialize};

use super::{Effect, Traits};

/// What is said about one tool. Whatever is left out stays as the tool's own definition has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolRules {
    /// What calling it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
}

impl ToolRules {
    /// Puts what these rules say in place of what `traits` had.
    pub fn apply(&self, traits: &mut Traits) {
        if let Some(effect) = self.effect {
            (traits.effect, traits.is_guessed) = (effect, false);
        }
    }
}
