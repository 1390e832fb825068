//! This connects to the MCP servers that the flags name. Nothing in a file can name one.

use std::path::Path;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures::future::LocalBoxFuture;
use rebound_base::text::{list, quote};
use rebound_base::time::timeout;
use rebound_core::tools::mcp::{self, HttpMcpClient, McpClient, McpServer, Trust};
use rebound_llm::server::diagnostics::without_query;
use rebound_llm::transport::{ApiKey, AuthTransport};

use super::Flags;
use crate::clock::SystemClock;
use crate::http::HttpTransport;
use crate::mcp::StdioMcpClient;
use crate::model_server::KEY_VARIABLE;
use crate::terminal;

/// A server has this long to start and greet.
const START_TIMEOUT: Duration = Duration::from_secs(30);
/// A wait that is any longer gets a message.
const MAX_QUIET_WAIT: Duration = Duration::from_secs(2);

/// Connects to each server, and adds the names of its tools to `tools`. Each is listed once now, so that a batch does
/// not run for an hour without its tools.
pub async fn connect(flags: &Flags, tools: &mut Vec<String>) -> Result<Vec<McpServer>> {
    let mut clients: Vec<(String, Rc<dyn McpClient>)> = Vec::new();
    let is_paired = flags.mcp_key.is_empty() || flags.mcp_key.len() == flags.mcp.len();
    ensure!(is_paired, "Give one --mcp-key for each --mcp, with a dash for a server that needs none.");
    let keys: Vec<(&str, &str)> = flags.mcp_key.iter().map(|it| it.rsplit_once('=').unwrap_or(("", it))).collect();
    let hidden: Vec<&str> = keys.iter().map(|(_, variable)| *variable).chain([KEY_VARIABLE]).collect();
    for (position, address) in flags.mcp.iter().enumerate() {
        let (url, label) = mcp::endpoint(address);
        let client = HttpTransport::new(without_query(&url).into())?.client;
        let key =
            keys.get(position).filter(|(_, variable)| *variable != "-").map(|(header, variable)| key(header, variable));
        let transport = AuthTransport { inner: HttpTransport { base: url, client }, key: key.transpose()? };
        clients.push((label, Rc::new(HttpMcpClient::new(Rc::new(transport), Rc::new(SystemClock), spawn))));
    }
    for command in &flags.mcp_stdio {
        let words = shlex::split(command).unwrap_or_default();
        let (program, arguments) = words.split_first().with_context(|| format!("{} is no command", quote(command)))?;
        let label = Path::new(program).file_name().unwrap_or_default().to_string_lossy().into_owned();
        let starting = timeout(&SystemClock, START_TIMEOUT, StdioMcpClient::start(program, arguments, &hidden));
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

/// Reads a server's key from the environment. What was given is not repeated, since it may be the key itself.
fn key(header: &str, variable: &str) -> Result<ApiKey> {
    let unset = "--mcp-key takes the name of an environment variable that holds the token, and that one is not set.";
    let key = ApiKey::read(&std::env::var(variable).unwrap_or_default()).transpose().context(unset)?;
    key.and_then(|key| key.in_header(header)).map_err(|cause| anyhow!("--mcp-key cannot be used: {cause}."))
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
