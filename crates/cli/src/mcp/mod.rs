//! This carries MCP's messages natively: over a child process's standard streams.

mod lines;
mod stdio_client;

pub use stdio_client::StdioMcpClient;
