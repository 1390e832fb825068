//! The Tools page: worlds, own tools, MCP servers and memory.

pub mod code_approval;
mod custom_tools;
mod custom_tools_state;
mod editor;
pub mod effect;
mod health;
mod mcp_servers;
mod mcp_servers_state;
mod memory;
mod notes;
mod parameters_form;
mod results_form;
mod tool_row;
mod view;
mod worlds;
mod worlds_state;

pub use custom_tools_state::Shelf;
pub use editor::view as editor;
pub use mcp_servers_state::{Offered, SavedServer, Servers};
pub use view::page;
pub use worlds::choice as world_choice;
pub use worlds_state::Worlds;
