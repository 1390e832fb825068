//! Stands between another agent and its MCP server: stages the faults of tools there, and defends the agent.
//!
//! Only `tools/list` and `tools/call` come here. Whoever carries the messages passes all others on untouched.

mod answer;
mod call_log;
mod guarded_call;
mod history;
pub mod json_rpc;
mod known_tools;
mod link;
mod notices;
mod results;
mod service;
mod staged_tool;
mod tool_list;
mod write_guard;
mod write_record;

pub use answer::{Answer, ClientRequest};
pub use call_log::{CallLog, RelayedCall, is_known_as};
pub use link::{LinkError, ServerLink, ServerRequest};
pub use service::Relay;
pub use write_guard::Receipt;
pub use write_record::{WRITE_FORMAT, Write, WriteRecord};
