//! Loads the code that the first screen does not need. In the release build, each part is a file of its own, which is
//! fetched when one of its [`lazy_fn!`] functions is first called.
//!
//! The build is cut by what can be reached from where, so what such a function gives must be named nowhere else.
//! `BENCH=load scripts/bench` shows if it is. Only `scripts/build` cuts the build, and Trunk leaves it whole.

use std::rc::Rc;

use rebound_base::versioned::ReadError;
use rebound_core::config::ToolCatalogue;
use rebound_core::tools::mcp::{HttpMcpClient, McpClient, Spawn};
use rebound_core::trace::stored::StoredHeader;
use rebound_core::trace::{Conversation, Entry, stored};
use rebound_llm::transport::Transport;

use super::clock::BrowserClock;

/// The message for when a part's file could not be fetched.
pub const NOT_FETCHED: &str = "A part of Rebound could not be fetched. Check your connection, or reload the page.";

/// Declares `async fn $name() -> Option<$type>`, which fetches the file of `$part` and gives `$value`, or `None` if the
/// fetch fails.
macro_rules! lazy_fn {
    ($part:ident, $name:ident: $type:ty = $value:expr) => {
        pub async fn $name() -> Option<$type> {
            #[cfg(feature = "split")]
            #[wasm_split_helpers::wasm_split($part, fallible)]
            fn $name() -> Result<$type, wasm_split_helpers::SplitLoaderError> {
                Ok($value)
            }

            #[cfg(not(feature = "split"))]
            async fn $name() -> Result<$type, std::convert::Infallible> {
                Ok($value)
            }

            $name().await.ok()
        }
    };
}

pub(crate) use lazy_fn;

type ReadRecord = fn(&mut Conversation, &str, &[String], &dyn ToolCatalogue) -> Result<StoredHeader, ReadError>;
type ReadEntries = fn(&str) -> Option<Vec<Entry>>;
type NewMcpClient = fn(Rc<dyn Transport>, Spawn) -> Rc<dyn McpClient>;

// Gives the function that reads a stored conversation's records.
lazy_fn!(chats, record_reader: ReadRecord = stored::read_into);
// Gives the function that reads the events which a closing tab left behind.
lazy_fn!(chats, entries_reader: ReadEntries = |json| serde_json::from_str(json).ok());
// Gives the function that makes a client for an MCP server.
lazy_fn!(mcp, mcp_client: NewMcpClient = |transport, spawn| Rc::new(HttpMcpClient::new(transport, Rc::new(BrowserClock), spawn)));
