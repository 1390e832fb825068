//! Turns what servers list into what a run is offered.

use std::collections::HashSet;

use futures::future::join_all;
use rebound_base::json::{is_too_deep, text_at};
use rebound_base::text::clip;
use rebound_base::time::{Clock, timeout};
use serde_json::{Value, json};

use super::json_rpc::{is_header_name, marked_parameters};
use super::{McpClient, McpError, McpServer, REQUEST_TIMEOUT, RemoteTool, Trust};
use crate::config::{Effect, ToolMetadata, ToolSpec};
use crate::schema::keywords;

/// The most tools that are taken from one server, which is far more than a model can choose among.
const MAX_TOOLS_EACH: usize = 500;

/// The tools as one server lists them, or the reason why it did not.
type Listing = Result<Vec<Value>, McpError>;

/// The tools that servers bring to a run.
#[derive(Default)]
pub struct McpTools {
    /// The tools that can be offered.
    pub tools: Vec<RemoteTool>,
    /// Whole sentences on what was left out or renamed.
    pub notes: Vec<String>,
    /// The servers that did not list their tools.
    pub missing_servers: Vec<String>,
}

/// Lists one server's tools, and gives up after [`REQUEST_TIMEOUT`].
pub async fn list(client: &dyn McpClient, clock: &dyn Clock) -> Listing {
    timeout(clock, REQUEST_TIMEOUT, client.list()).await.unwrap_or(Err(McpError::Silent))
}

/// Lists every server now. `taken` are the names of the other tools.
pub async fn list_all(servers: &[McpServer], mut taken: HashSet<String>, clock: &dyn Clock) -> McpTools {
    let listings = join_all(servers.iter().map(|server| list(server.client.as_ref(), clock))).await;
    let mut all = McpTools::default();
    for (server, listing) in servers.iter().zip(listings) {
        let McpTools { tools, notes, .. } = usable_tools(server, &listing, &mut taken);
        all.missing_servers.extend(listing.is_err().then(|| server.label.clone()));
        all.tools.extend(tools);
        all.notes.extend(notes);
    }
    all
}

/// Makes tools of a server's listing, each under a name that is still free. The names that it uses are added to
/// `taken`.
pub fn usable_tools(server: &McpServer, listing: &Listing, taken: &mut HashSet<String>) -> McpTools {
    let (mut usable, label) = (McpTools::default(), &server.label);
    let listed = match listing {
        Ok(listed) => listed,
        Err(error) => return McpTools { notes: vec![format!("The MCP server {label} {error}.")], ..usable },
    };
    if listed.len() > MAX_TOOLS_EACH {
        usable.notes.push(format!("Only the first {MAX_TOOLS_EACH} tools of {label} are used."));
    }
    for tool in listed.iter().take(MAX_TOOLS_EACH) {
        let own_name = clip(&text_at(tool, "/name"), 128);
        let parameters = tool.get("inputSchema").cloned().unwrap_or_else(|| json!({ "type": "object" }));
        if let Err(cause) = check(tool, &parameters) {
            usable.notes.push(format!("{own_name} of {label} is left out: {cause}."));
            continue;
        }
        let name = free_name(&own_name, taken);
        if name != own_name {
            let why =
                if taken.contains(&own_name) { "another tool has its name" } else { "a model cannot write its name" };
            usable.notes.push(format!("{own_name} of {label} is offered as {name}, since {why}."));
        }
        taken.insert(name.clone());
        let is_trusted = match &server.trust {
            Trust::All => true,
            Trust::Only(names) => names.contains(&own_name),
        };
        // A server's tools are real, so a name is not enough to let one run without consent.
        let effect = Effect::annotated(tool).unwrap_or(Effect::Unknown);
        let asks_first = effect != Effect::Reads && !is_trusted;
        let metadata = ToolMetadata { effect, asks_first, server: Some(label.clone()), ..ToolMetadata::default() };
        let spec = ToolSpec { name, description: text_at(tool, "/description"), parameters, metadata };
        usable.tools.push(RemoteTool { spec, listed: tool.clone(), client: server.client.clone() });
    }
    usable
}

fn check(tool: &Value, parameters: &Value) -> Result<(), String> {
    if is_too_deep(parameters, 30) {
        return Err("its schema is nested too deeply".into());
    }
    if text_at(tool, "/execution/taskSupport") == "required" {
        return Err("it only runs as a task".into());
    }
    if !marked_parameters(parameters).iter().all(|(mark, _)| is_header_name(mark)) {
        return Err("its x-mcp-header is no header name".into());
    }
    keywords::validate(parameters)
}

/// Finds a name that is not taken, and that every model server accepts: up to 64 letters, digits, hyphens and
/// underscores.
fn free_name(wanted: &str, taken: &HashSet<String>) -> String {
    let plain: String =
        wanted.chars().take(58).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect();
    let others = (1..).map(|number| if number == 1 { format!("mcp_{plain}") } else { format!("mcp{number}_{plain}") });
    [plain.clone()].into_iter().chain(others).find(|name| !name.is_empty() && !taken.contains(name)).unwrap_or_default()
}
