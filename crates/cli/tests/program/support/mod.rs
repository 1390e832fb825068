//! This is what the program's tests share. Whatever they start ends when its value is dropped.
//!
//! A test makes a [`Folder`] and runs the program in it, with `--model demo` or the address of a [`MockModel`].
//! [`Proxy`] puts `rebound proxy` in front of the mock, and an [`Agent`] talks through it.

mod agent;
mod checks;
mod folder;
mod mcp_client;
mod mock_model;
mod process;
mod proxy;
mod refund_agent;
mod server;

pub use agent::{Agent, chat, client, messages_in, post, text_of, user};
pub use checks::{assert_contains, assert_contains_all, assert_lacks, assert_matches, wait_until};
pub use folder::{Folder, SHOP, SHOP_TEXT};
pub use mcp_client::{LEDGER, McpClient};
pub use mock_model::{MockModel, Turn, calls, last_message, says};
pub use nix::sys::signal::Signal;
pub use process::{Output, Running};
pub use proxy::{Proxy, events};
pub use refund_agent::{AGENT, RESET, model_that, refunding, results_in, run_agent, run_traces};
pub use server::{Reply, Server};
