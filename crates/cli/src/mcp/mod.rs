//! This has the parts of MCP that several commands share.

pub mod lines;
pub mod run_link;
mod run_registry;
mod stdio_client;
pub mod write_files;

pub use run_registry::{Registration, RunAddress};
pub use stdio_client::StdioMcpClient;
