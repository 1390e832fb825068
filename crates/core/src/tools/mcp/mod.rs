//! Brings in tools from MCP servers. They are listed before each run, and then pass through the pipeline like any
//! other.

mod client;
mod http;
mod json_rpc;
pub mod protocol;
mod remote_tool;
mod resumable_stream;
mod tool_list;

pub use client::{MAX_PAGES, McpClient, McpError, McpServer, REQUEST_TIMEOUT, Trust};
pub use http::{HttpMcpClient, Spawn, endpoint};
pub use json_rpc::{add_parameter_headers, header_value};
pub use remote_tool::{RemoteTool, read_result, tool_error};
pub use resumable_stream::ResumableStream;
pub use tool_list::{McpTools, list, list_all, usable_tools};
