//! Defines the relay's way to its server.

use futures::future::LocalBoxFuture;
use rebound_core::tools::ToolError;
use rebound_core::tools::mcp::{self, McpError};
use serde::{Deserialize, Serialize};

/// Carries requests to the real server, on behalf of one request of a client's.
pub trait ServerLink {
    /// Sends a request under an id of the link's own, and gives the response as it came. Dropping the future cancels it.
    fn send(&self, request: ServerRequest) -> LocalBoxFuture<'_, Result<String, LinkError>>;

    /// Ends the server, if it is the link's to end.
    fn kill(&self);
}

/// A request to the real server.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServerRequest {
    /// Its method.
    pub method: String,
    /// Its parameters, as JSON.
    pub params: String,
    /// The headers in which the stateless era repeats a call's name and arguments over HTTP.
    pub headers: Vec<(String, String)>,
}

/// Why a request has no response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LinkError {
    /// It cannot have reached the server, for this reason.
    NotSent(String),
    /// It may have reached the server, which has ended or hung up.
    Broken,
    /// The server gave an HTTP error.
    Status {
        /// The HTTP status.
        status: u16,
        /// The seconds that `Retry-After` asks to wait.
        retry_after_s: Option<u32>,
    },
}

impl LinkError {
    /// Whether only the client can deal with it, as with a session or a token that has expired.
    pub(super) fn is_for_the_client(&self) -> bool {
        matches!(self, Self::Status { status: 300..=407, .. })
    }
}

impl From<LinkError> for ToolError {
    fn from(error: LinkError) -> Self {
        match error {
            LinkError::NotSent(cause) => Self::Unavailable(cause),
            LinkError::Broken => mcp::tool_error(McpError::Broken),
            LinkError::Status { status, retry_after_s } => mcp::tool_error(McpError::Status { status, retry_after_s }),
        }
    }
}
