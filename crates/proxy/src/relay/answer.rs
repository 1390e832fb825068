//! Defines what goes into the relay for one request, and what comes out.

use serde::{Deserialize, Serialize};

/// A client's request about tools.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClientRequest {
    /// The message as it came.
    pub text: String,
    /// A hash of the client's credentials. No result of one client's is ever given to another.
    pub credentials: u64,
    /// Whether the server has announced a change to its tools since the last request.
    pub has_list_changed: bool,
}

/// What is to be done about a request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    /// The response. With `None`, the link's own failure is passed on: a server that has ended, or an HTTP error.
    pub response: Option<String>,
    /// Whether the client must be told that the tools have changed.
    pub has_list_changed: bool,
    /// What the user should read in the log, in whole sentences.
    pub notices: Vec<String>,
}
