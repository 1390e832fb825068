//! Stands on both sides of another agent, to record it, stage faults, and defend it.
//!
//! [`Proxy`] stands before its model, and sees only messages. [`relay`] stands before its MCP servers, and sees what the
//! tools really do. This crate does no I/O, and is internal, so its items may change in any release.

pub mod agent_run;
mod api_keys;
mod buffered_upstream;
mod change_feed;
mod chat_request;
pub mod control_api;
mod defend;
mod exchange;
mod notices;
mod pass_through;
mod proxy;
mod record_request;
pub mod recording;
pub mod relay;
pub mod room;
mod session;
mod tool_results;

pub use chat_request::ChatRequest;
pub use notices::Notices;
pub use proxy::{MAX_CONVERSATIONS, MAX_KEPT_MB, Proxy};
pub use session::Session;
