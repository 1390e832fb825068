//! This connects to the MCP servers that the flags name. Nothing in a file can name one.

use std::path::Path;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::future::LocalBoxFuture;
use rebound_base::text::{list, quote};
use rebound_base::time::timeout;
use rebound_core::tools::mcp::{self, HttpMcpClient, McpClient, McpServer, Trust};
use rebound_llm::server::diagnostics::without_query;

use super::Flags;
use super::model::KEY_VARIABLE;
use crate::clock::SystemClock;
use crate::http::HttpTransport;
use crate::mcp_stdio::StdioMcpClient;
use crate::terminal;

/// A server has this long to start and greet. The SDK spends 10 s of it on learning that a server is of the older
/// protocol.
const START_TIMEOUT: Duration = Duration::from_secs(30);
/// A wait that is any longer gets a message.
const MAX_QUIET_WAIT: Duration = Duration::from_secs(2);

/// Connects to each server, and adds the names of its tools to `tools`. Each is listed once now, so that a batch does
/// not run for an hour without its tools.
pub async fn connect(flags: &Flags, tools: &mut Vec<String>) -> Result<Vec<McpServer>> {
    let mut clients: Vec<(String, Rc<dyn McpClient>)> = Vec::new();
    for address in &flags.mcp {
        let (url, label) = mcp::endpoint(address);
        let client = HttpTransport::new(without_query(&url).into())?.client;
        clients.push((label, Rc::new(HttpMcpClient::new(Rc::new(HttpTransport { base: url, client }), spawn))));
    }
    for command in &flags.mcp_stdio {
        let words = shlex::split(command).unwrap_or_default();
        let (program, arguments) = words.split_first().with_context(|| format!("{} is no command", quote(command)))?;
        let label = Path::new(program).file_name().unwrap_or_default().to_string_lossy().into_owned();
        let starting = timeout(&SystemClock, START_TIMEOUT, StdioMcpClient::start(program, arguments, KEY_VARIABLE));
        let started = with_waiting_notice(&label, starting).await.with_context(|| {
            let advice = "If it downloads something when it first starts, run it once by itself.";
            format!("The MCP server {label} has not answered in {} s. {advice}", START_TIMEOUT.as_secs())
        })??;
        clients.push((label, Rc::new(started)));
    }
    let trust = if flags.allow_writes { Trust::All } else { Trust::Only(Vec::new()) };
    let mut servers = Vec::new();
    for (label, client) in clients {
        let listed = with_waiting_notice(&label, mcp::list(client.as_ref(), &SystemClock)).await;
        let listed = listed.map_err(|error| anyhow!("The MCP server {label} {error}."))?;
        let server = McpServer { label, client, trust: trust.clone() };
        let offer = mcp::usable_tools(&server, &Ok(listed), &mut tools.iter().cloned().collect());
        tools.extend(offer.tools.iter().map(|it| it.spec.name.clone()));
        let held: Vec<&String> =
            offer.tools.iter().filter(|it| it.spec.metadata.asks_first).map(|it| &it.spec.name).collect();
        if !held.is_empty() {
            terminal::eprint(&format!("Without --allow-writes, calls to {} are refused.", list(held)));
        }
        servers.push(server);
    }
    Ok(servers)
}

/// Waits for `work`, and says what it is waiting for if that takes a while.
async fn with_waiting_notice<T>(label: &str, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    if let Some(done) = timeout(&SystemClock, MAX_QUIET_WAIT, &mut work).await {
        return done;
    }
    terminal::eprint(&format!("Waiting for the MCP server {label}…"));
    work.await
}

fn spawn(task: LocalBoxFuture<'static, ()>) {
    tokio::task::spawn_local(timeout(&SystemClock, mcp::REQUEST_TIMEOUT, task));
}
