//! This starts an MCP server, and talks to it over its standard input and output through the official SDK.

use anyhow::{Context, Result};
use futures::future::LocalBoxFuture;
use rebound_core::tools::mcp::{MAX_PAGES, McpClient, McpError};
use rebound_llm::Arguments;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::process::Command;

/// Talks to a server that is a child process, which ends when this is dropped. The SDK cancels a call whose future is
/// dropped.
pub struct StdioMcpClient(RunningService<RoleClient, ()>);

impl StdioMcpClient {
    /// Starts the server and greets it. No shell is involved, and the server does not get `key_variable`, which holds
    /// the model server's key.
    pub async fn start(program: &str, arguments: &[String], key_variable: &str) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(arguments).env_remove(key_variable).kill_on_drop(true);
        let child = TokioChildProcess::new(command).with_context(|| format!("{program} could not be started"))?;
        let either_era =
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::V_2026_07_28], legacy_version: None };
        let service = ().serve_with_lifecycle(child, either_era).await;
        Ok(Self(service.with_context(|| format!("{program} did not answer as an MCP server"))?))
    }
}

impl McpClient for StdioMcpClient {
    fn list(&self) -> LocalBoxFuture<'_, Result<Vec<Value>, McpError>> {
        Box::pin(async {
            let listed = self.0.list_all_tools_with_max_pages(MAX_PAGES).await.map_err(failure)?;
            Ok(listed.items.iter().map(|tool| json!(tool)).collect())
        })
    }

    fn call<'a>(&'a self, tool: &'a Value, arguments: &'a Arguments) -> LocalBoxFuture<'a, Result<Value, McpError>> {
        Box::pin(async move {
            let params = json!({ "name": tool.get("name"), "arguments": arguments });
            let params = serde_json::from_value(params).map_err(|_| McpError::NotMcp)?;
            Ok(json!(self.0.call_tool(params).await.map_err(failure)?))
        })
    }
}

fn failure(error: ServiceError) -> McpError {
    match error {
        ServiceError::McpError(error) => {
            McpError::Protocol { code: error.code.0.into(), message: error.message.into() }
        }
        ServiceError::TransportSend(_) | ServiceError::TransportClosed => McpError::NoResponse,
        _ => McpError::Broken,
    }
}
