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
    /// Gives the tools from every page of `tools/list`.
    fn list(&self) -> LocalBoxFuture<'_, Result<Vec<Value>, McpError>>;

    /// Gives the result of `tools/call`. `tool` is the definition as it was listed.
    fn call<'a>(&'a self, tool: &'a Value, arguments: &'a Arguments) -> LocalBoxFuture<'a, Result<Value, McpError>>;

    /// Whether the server has announced a change to its tools since this was last asked.
    fn take_list_changed(&self) -> bool;
}

/// A server that the user has added.
#[derive(Clone)]
pub struct McpServer {
    /// Its host and port, or its program's name. It goes into traces, so it never holds a path or an argument.
    pub label: String,
    /// The way to talk to it.
    pub client: Rc<dyn McpClient>,
    /// Which of its tools need no consent.
    pub trust: Trust,
}

/// Which of a server's tools may change things without asking, by the server's own names for them.
#[derive(Clone, Debug, PartialEq)]
pub enum Trust {
    /// Only these tools may.
    Only(Vec<String>),
    /// Every tool may.
    All,
}

/// Why a request to a server failed. Each text completes "The server …".
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum McpError {
    /// No response came.
    #[error("does not answer. Check that it is running, and its address")]
    NoResponse,
    /// The server answers, but the browser keeps its response from the page.
    #[error(
        "answers, but does not allow this page (CORS). It must allow this origin, and the headers Content-Type and Mcp-*"
    )]
    Blocked,
    /// The server wants a session whose id the browser hides.
    #[error("wants a session that cannot be read here. Its CORS settings must expose the header Mcp-Session-Id")]
    SessionHidden,
    /// The server did not answer within [`REQUEST_TIMEOUT`].
    #[error("has not answered in {} s. It may be paused or overloaded", REQUEST_TIMEOUT.as_secs())]
    Silent,
    /// The reply began, and did not end.
    #[error("broke off its reply")]
    Broken,
    /// The server gave an HTTP error.
    #[error("gave HTTP {status}{}", advice_for(*status))]
    Status {
        /// The HTTP status.
        status: u16,
        /// The seconds that `Retry-After` asks to wait.
        retry_after_s: Option<u32>,
    },
    /// The server gave a JSON-RPC error.
    #[error("reported an error: {message}")]
    Protocol {
        /// The error's code.
        code: i64,
        /// The server's own words.
        message: String,
    },
    /// The response is not what the protocol asks for.
    #[error("does not speak MCP at that address")]
    NotMcp,
    /// The list of tools goes on past this many pages.
    #[error("lists more than {0} pages of tools")]
    Endless(usize),
}

fn advice_for(status: u16) -> &'static str {
    match status {
        401 | 403 => ". It wants a token, or does not accept the one that was sent",
        404 | 405 => ". An MCP address usually ends in /mcp",
        _ => "",
    }
}

/// The most pages of a list of tools that are read.
pub const MAX_PAGES: usize = 100;
