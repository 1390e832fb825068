//! Describes what `rebound mcp` saw of a call, between another agent and its MCP server.

use rebound_llm::Invocation;
use serde::{Deserialize, Serialize};

/// The tool's side of one call of the model's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolSide {
    /// Each time that the call reached the server, in order.
    pub deliveries: Vec<Delivery>,
    /// The lookup whose result the agent was given with an error, so that it could tell what came of its write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lookup: Option<Invocation>,
}

/// What the server made of one request, whatever the agent was then told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// It carried the call out, and gave this result.
    Done(String),
    /// It turned the call down in these words.
    Refused(String),
    /// It may have carried the call out. The text says why that is not known.
    Unknown(String),
}

impl ToolSide {
    /// Counts the deliveries whose outcome is not known.
    pub fn unknown_outcomes(&self) -> usize {
        self.deliveries.iter().filter(|it| matches!(it, Delivery::Unknown(_))).count()
    }
}
