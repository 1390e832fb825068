//! The MCP servers that the flags name. Nothing in a file can name one.

use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use rebound_core::base::text::{list, quote};
use rebound_core::tools::mcp::{self, Channel, HttpChannel, McpServer, Trust};

use super::Flags;
use super::model::KEY_VARIABLE;
use crate::http::Http;
use crate::stdio::Stdio;
use crate::terminal;

/// Each is listed once now, so that a batch does not run for an hour without its tools. Their names join `tools`.
pub async fn connect(flags: &Flags, tools: &mut Vec<String>) -> Result<Vec<McpServer>> {
    let mut channels: Vec<(String, Rc<dyn Channel>)> = Vec::new();
    for address in &flags.mcp {
        let (url, label) = mcp::endpoint(address);
        channels.push((label, Rc::new(HttpChannel::new(Rc::new(Http::new(url)?)))));
    }
    for command in &flags.mcp_stdio {
        let words = shlex::split(command).unwrap_or_default();
        let (program, arguments) = words.split_first().with_context(|| format!("{} is no command", quote(command)))?;
        let label = Path::new(program).file_name().unwrap_or_default().to_string_lossy().into_owned();
        channels.push((label, Rc::new(Stdio::start(program, arguments, KEY_VARIABLE).await?)));
    }
    let trust = if flags.allow_writes { Trust::All } else { Trust::Only(Vec::new()) };
    let mut servers = Vec::new();
    for (label, channel) in channels {
        let listed = channel.list().await.map_err(|error| anyhow!("The MCP server {label} {error}."))?;
        let server = McpServer { label, channel, trust: trust.clone() };
        let offer = mcp::offer(&server, &Ok(listed), &mut tools.iter().cloned().collect());
        tools.extend(offer.tools.iter().map(|it| it.spec.name.clone()));
        let held: Vec<&String> =
            offer.tools.iter().filter(|it| it.spec.traits.asks_first).map(|it| &it.spec.name).collect();
        if !held.is_empty() {
            terminal::tell(&format!("Without --allow-writes, calls to {} are refused.", list(held)));
        }
        servers.push(server);
    }
    Ok(servers)
}
