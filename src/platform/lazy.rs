//! Code that the first screen does not need. In the release build, each part is fetched when its door is first opened.
//!
//! The build is cut by what can be reached from where, so what lies behind a door must be named nowhere else.

use std::rc::Rc;

use rebound_base::versioned::ReadError;
use rebound_core::config::ToolCatalogue;
use rebound_core::tools::mcp::{HttpMcpClient, McpClient, Spawn};
use rebound_core::trace::stored::StoredHeader;
use rebound_core::trace::{Conversation, Entry, stored};
use rebound_llm::transport::Transport;

pub const NOT_FETCHED: &str = "A part of Rebound could not be fetched. Check your connection, or reload the page.";

/// Declares `async fn $name() -> Option<$type>`, which is `None` if the file of `$part` could not be fetched.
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

lazy_fn!(chats, record_reader: ReadRecord = stored::read_into);
lazy_fn!(chats, entries_reader: ReadEntries = |json| serde_json::from_str(json).ok());
lazy_fn!(mcp, mcp_client: NewMcpClient = |transport, spawn| Rc::new(HttpMcpClient::new(transport, spawn)));
