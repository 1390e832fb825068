//! Defines tools, the two kinds that users bring, and the texts in which a call's result reaches the model.

pub mod classifier;
mod content;
pub mod custom;
mod error;
pub mod list_changes;
pub mod mcp;
pub mod messages;
pub mod output;
mod registry;
mod tool;

pub use content::ToolOutput;
pub use error::{ReportedFailure, ToolError};
pub use messages::{BARE_ERROR, CACHED_PREFIX, ERROR_PREFIX};
pub use registry::ToolRegistry;
pub use tool::{Fallback, TextResult, Tool, ToolResult};
