//! Stands between another agent and its model server: records its conversations, stages faults, and defends it.
//!
//! It only ever sees messages. The agent runs its own tools, and decides when to ask again. This crate does no I/O, and
//! is internal, so its items may change in any release.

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
mod session;
mod tool_results;

pub use chat_request::ChatRequest;
pub use notices::Notices;
pub use proxy::{MAX_CONVERSATIONS, MAX_KEPT_MB, Proxy};
pub use session::Session;
