//! Holds what a user sets up, as plain data: scenarios, policies, staged faults, tools' descriptions and worlds.

mod custom_tool;
mod effect;
mod fault;
mod limits;
mod policy;
mod scenario;
mod state_limits;
mod tool_rules;
mod tool_spec;
mod world;

pub(crate) use custom_tool::is_identifier;
pub use custom_tool::{CustomTool, ExampleResult, MAX_TOOLS};
pub use effect::Effect;
pub(crate) use effect::READING_VERBS;
pub use fault::{Fault, Outage, Trigger};
pub use limits::{LIMITS, Limit, Limits};
pub use policy::{Policy, Preset};
pub use scenario::Scenario;
pub use state_limits::{read_state, validate_state};
pub use tool_rules::ToolRules;
pub use tool_spec::{FaultTarget, StandIn, ToolCatalogue, ToolMetadata, ToolNote, ToolSpec, WriteCheck};
pub use world::{Example, ExampleFaults, WorldSpec};
