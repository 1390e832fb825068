//! Holds the MCP servers that the user has connected, and what each last listed.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::time::timeout;
use rebound_base::versioned::FileFormat;
use rebound_core::config::ToolSpec;
use rebound_core::tools::mcp::{self, McpClient, McpError, McpServer, Trust};
use rebound_llm::Arguments;
use rebound_llm::server::diagnostics::without_query;
use rebound_llm::transport::{ApiKey, AuthTransport};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::components::Binding;
use crate::features::notices::Notices;
use crate::features::storage::Stored;
use crate::platform::clock::BrowserClock;
use crate::platform::fetch::Fetch;
use crate::platform::lazy;
use crate::settings::Persisted;

const FORMAT: FileFormat = FileFormat { name: "servers", version: 2, limit_mb: 1 };

/// A server that takes longer to list its tools is shown as still connecting.
const SLOW_LISTING: Duration = Duration::from_secs(1);

type Listing = Result<Vec<Value>, McpError>;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Saved {
    servers: Vec<SavedServer>,
}

impl Persisted for Saved {}

/// A server that the user has connected, as it is stored.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedServer {
    /// The URL of the server's endpoint.
    pub url: String,
    /// The tools that need not ask before a call, by the server's own names.
    pub trusted: Vec<String>,
    /// Its token, if the user has asked for that to be kept in this browser.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<Token>,
}

/// What a server is sent to let the user in.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Token {
    /// The secret, as it was typed. It is empty for a server that needs none.
    pub secret: String,
    /// The header that carries it, which is empty for a bearer token.
    pub header: String,
}

impl Token {
    fn key(&self) -> Result<Option<ApiKey>, &'static str> {
        ApiKey::read(&self.secret)?.map(|key| key.in_header(&self.header)).transpose()
    }
}

/// All that the Tools page shows of a server.
#[derive(Clone, Default, PartialEq)]
pub struct ServerTools {
    /// Whether its last listing worked, or `None` until it has been listed.
    pub is_up: Option<bool>,
    /// Its usable tools, each with the server's own name for it.
    pub tools: Vec<(ToolSpec, String)>,
    /// The problems with its listing, such as a tool that cannot be used.
    pub notes: Vec<String>,
}

/// The connected servers, with a client for each.
#[derive(Clone, Copy)]
pub struct McpServers {
    saved: Stored<Saved>,
    listings: RwSignal<BTreeMap<String, Listing>>,
    /// The clients by their URLs. Each keeps its session from run to run.
    clients: StoredValue<BTreeMap<String, Rc<ObservedClient>>, LocalStorage>,
}

impl McpServers {
    /// Loads the saved servers, and from then on lists the tools of each that is new.
    pub fn new(notices: Notices) -> Self {
        let (saved, listings) = (Stored::load(&FORMAT, notices), RwSignal::default());
        let servers = Self { saved, listings, clients: StoredValue::new_local(BTreeMap::new()) };
        Effect::new(move || {
            let is_new =
                |server: &SavedServer| servers.listings.with_untracked(|known| !known.contains_key(&server.url));
            let saved = servers.saved().get();
            // A client that is let go of ends its session. Its token stays, for an Undo.
            for (url, client) in servers.clients.write_value().iter_mut() {
                if saved.iter().all(|server| server.url != *url) {
                    *client = servers.new_client(url, client.key.clone());
                }
            }
            saved.into_iter().filter(is_new).for_each(|server| servers.refresh(&server.url));
        });
        servers
    }

    /// Binds the list of saved servers.
    pub fn saved(self) -> Binding<Vec<SavedServer>> {
        self.saved.binding().field(|saved| &mut saved.servers)
    }

    /// Connects the server at a typed address, or says why it cannot. Only a server that answers is kept, and its token
    /// only outlives the page if `keeps_token` says so.
    pub async fn connect(self, typed: &str, token: Token, keeps_token: bool) -> Result<(), String> {
        let (url, label) = mcp::endpoint(typed);
        if !(Fetch { base: without_query(&url).into() }).has_valid_base() {
            return Err("That is not a web address. One looks like http://127.0.0.1:3001/mcp.".into());
        }
        let key = token.key().map_err(|cause| format!("The token cannot be sent: {cause}."))?;
        let token = key.as_ref().filter(|_| keeps_token).map(|_| token);
        let client = self.new_client(&url, key);
        client.list().await.map_err(|error| format!("The MCP server {label} {error}."))?;
        self.clients.write_value().insert(url.clone(), client);
        self.saved.update(|Saved { servers }| match servers.iter_mut().find(|server| server.url == url) {
            Some(known) => known.token = token,
            None => servers.push(SavedServer { url, trusted: Vec::new(), token }),
        });
        Ok(())
    }

    /// Has the server list its tools again, in the background.
    pub fn refresh(self, url: &str) {
        let client = self.client(url);
        spawn_local(async move { drop(client.list().await) });
    }

    fn client(self, url: &str) -> Rc<ObservedClient> {
        let kept_key = || untrack(|| self.saved().get()).into_iter().find(|it| it.url == url)?.token?.key().ok()?;
        self.clients.write_value().entry(url.into()).or_insert_with(|| self.new_client(url, kept_key())).clone()
    }

    fn new_client(self, url: &str, key: Option<ApiKey>) -> Rc<ObservedClient> {
        Rc::new(ObservedClient { inner: Rc::default(), url: url.into(), key, listings: self.listings })
    }

    fn attach(self, SavedServer { url, trusted, .. }: SavedServer) -> McpServer {
        McpServer { label: mcp::endpoint(&url).1, client: self.client(&url), trust: Trust::Only(trusted) }
    }

    /// Gives the saved servers in the form that a run uses.
    pub fn for_a_run(self) -> Vec<McpServer> {
        self.saved().get().into_iter().map(|server| self.attach(server)).collect()
    }

    /// Lists each saved server's tools, named as a run would name them beside the tools `taken`.
    pub fn offered(self, mut taken: HashSet<String>) -> Vec<ServerTools> {
        let one = |server: SavedServer| {
            let Some(listing) = self.listings.with(|listings| listings.get(&server.url).cloned()) else {
                return ServerTools::default();
            };
            let offer = mcp::usable_tools(&self.attach(server), &listing, &mut taken);
            let tools = offer.tools.iter().map(|tool| (tool.spec.clone(), tool.own_name())).collect();
            ServerTools { is_up: Some(listing.is_ok()), tools, notes: offer.notes }
        };
        self.saved().get().into_iter().map(one).collect()
    }
}

/// A client that shows each listing on the Tools page, whoever asked for it, and tells a dead server from one without
/// CORS.
#[derive(Clone)]
struct ObservedClient {
    inner: Rc<OnceCell<Rc<dyn McpClient>>>,
    url: String,
    key: Option<ApiKey>,
    listings: RwSignal<BTreeMap<String, Listing>>,
}

fn in_the_background(task: LocalBoxFuture<'static, ()>) {
    spawn_local(timeout(&BrowserClock, mcp::REQUEST_TIMEOUT, task).map(drop));
}

impl ObservedClient {
    async fn inner(&self) -> Result<&Rc<dyn McpClient>, McpError> {
        let open = lazy::mcp_client().await.ok_or(McpError::NoResponse)?;
        let transport = || AuthTransport { inner: Fetch { base: self.url.clone() }, key: self.key.clone() };
        Ok(self.inner.get_or_init(|| open(Rc::new(transport()), in_the_background)))
    }

    async fn list_and_show(self) -> Listing {
        let mut listing = pin!(async {
            let listing = mcp::list(self.inner().await?.as_ref(), &BrowserClock).await;
            let server = Fetch { base: self.url.clone() };
            let is_blocked = listing == Err(McpError::NoResponse)
                && timeout(&BrowserClock, mcp::REQUEST_TIMEOUT, server.is_listening("")).await == Some(true);
            if is_blocked { Err(McpError::Blocked) } else { listing }
        });
        let listing = match timeout(&BrowserClock, SLOW_LISTING, &mut listing).await {
            Some(listing) => listing,
            None => {
                // What it listed last time no longer shows that it is up.
                self.listings.update(|listings| drop(listings.remove(&self.url)));
                listing.await
            }
        };
        self.listings.update(|listings| drop(listings.insert(self.url.clone(), listing.clone())));
        listing
    }
}

impl McpClient for ObservedClient {
    /// Lists the server's tools. The listing goes on if its caller gives up, so that the Tools page still learns how it
    /// ended.
    fn list(&self) -> LocalBoxFuture<'_, Listing> {
        let listing = self.clone().list_and_show().boxed_local().shared();
        spawn_local(listing.clone().map(drop));
        listing.boxed_local()
    }

    fn call<'a>(&'a self, tool: &'a Value, arguments: &'a Arguments) -> LocalBoxFuture<'a, Result<Value, McpError>> {
        Box::pin(async move { self.inner().await?.call(tool, arguments).await })
    }

    fn take_list_changed(&self) -> bool {
        self.inner.get().is_some_and(|client| client.take_list_changed())
    }
}
