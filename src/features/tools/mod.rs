//! Provides the Tools page, where the user decides what the model may call: worlds, own tools, MCP servers and memory.

pub mod code_approval;
mod custom_tools;
mod custom_tools_state;
mod editor;
pub mod effect;
mod health;
mod learned_notes;
mod mcp_servers;
mod mcp_servers_state;
mod memory;
mod parameters_form;
mod results_form;
pub mod stand_ins;
mod tool_row;
mod view;
mod worlds;
mod worlds_state;

pub use custom_tools_state::ToolStore;
pub use editor::view as editor;
pub use mcp_servers_state::{McpServers, SavedServer, ServerTools, Token};
pub use view::page;
pub use worlds::choice as world_choice;
pub use worlds_state::Worlds;
