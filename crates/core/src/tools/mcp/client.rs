//! Defines a client of one MCP server, and the ways in which it fails.

use std::rc::Rc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use rebound_llm::Arguments;
use serde_json::Value;

/// How long a server gets for anything but a call, which has the tool timeout.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// One way of talking to a server. Dropping a future gives up on its request, and tells the server so.
pub trait McpClient {
    /// Every page of `tools/list`.
    fn list(&self) -> LocalBoxFuture<'_, Result<Vec<Value>, McpError>>;

    /// The result of `tools/call`. `tool` is as it was listed.
    fn call<'a>(&'a self, tool: &'a Value, arguments: &'a Arguments) -> LocalBoxFuture<'a, Result<Value, McpError>>;
}

#[derive(Clone)]
pub struct McpServer {
    /// Its host and port, or its program's name. It goes into traces, so it never holds a path or an argument.
    pub label: String,
    pub client: Rc<dyn McpClient>,
    pub trust: Trust,
}

/// Which of a server's tools may change things without asking, by the server's own names for them.
#[derive(Clone, Debug, PartialEq)]
pub enum Trust {
    Only(Vec<String>),
    All,
}

/// Each completes "The server …".
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum McpError {
    #[error("does not answer. Check that it is running, and its address")]
    NoResponse,
    #[error(
        "answers, but does not allow this page (CORS). It must allow this origin, and the headers Content-Type and Mcp-*"
    )]
    Blocked,
    #[error("wants a session that cannot be read here. Its CORS settings must expose the header Mcp-Session-Id")]
    SessionHidden,
    #[error("has not answered in {} s. It may be paused or overloaded", REQUEST_TIMEOUT.as_secs())]
    Silent,
    #[error("broke off its reply")]
    Broken,
    #[error("gave HTTP {status}{}", if *status == 404 || *status == 405 { ". An MCP address usually ends in /mcp" } else { "" })]
    Status { status: u16, retry_after_s: Option<u32> },
    #[error("reported an error: {message}")]
    Protocol { code: i64, message: String },
    #[error("does not speak MCP at that address")]
    NotMcp,
    #[error("lists more than {0} pages of tools")]
    Endless(usize),
}

pub const MAX_PAGES: usize = 100;
