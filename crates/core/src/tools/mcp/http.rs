//! Talks to a server over Streamable HTTP, in either era of the protocol. The official SDK needs Tokio, which a page
//! lacks.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use rebound_base::json::text_at;
use rebound_base::time::Clock;
use rebound_llm::Arguments;
use rebound_llm::transport::{Headers, Method, Request, Transport};
use serde_json::{Value, json};

use super::json_rpc::{self, JsonRpcPost, add_parameter_headers, header_value};
use super::protocol::{self, STATELESS_VERSION};
use super::{McpClient, McpError};

/// The errors by which a stateless server refuses a request's headers, or wants a capability.
const STATELESS_REFUSALS: [i64; 2] = [-32020, -32021];
const SESSION_HEADER: &str = "Mcp-Session-Id";

#[derive(Clone)]
enum Era {
    Stateless,
    Sessions { version: String, id: Option<String> },
}

/// A client that finds out by itself whether its server is stateless or wants a session.
pub struct HttpMcpClient {
    /// The way to the endpoint itself.
    transport: Rc<dyn Transport>,
    /// The era that the server speaks. It is `None` until the server has answered, and again once it has failed, since
    /// it may come back as another.
    era: RefCell<Option<Era>>,
    last_id: Cell<u64>,
    list_changed: Cell<bool>,
    clock: Rc<dyn Clock>,
    spawn: Spawn,
}

/// Runs a task in the background, for no longer than [`super::REQUEST_TIMEOUT`].
pub type Spawn = fn(LocalBoxFuture<'static, ()>);

/// Tells the server, when it is dropped, that a call has been given up on. Under the protocol of 2025 a closed connection
/// does not cancel a call, so a write could otherwise land long after it was reported as timed out.
struct CancelOnDrop<'a> {
    client: &'a HttpMcpClient,
    /// The session's headers and the call's id, or `None` once there is nothing to cancel.
    call: Option<(Headers, u64)>,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let Some((headers, id)) = self.call.take() else { return };
        let transport = self.client.transport.clone();
        let notice = async move { json_rpc::post(transport.as_ref(), headers, protocol::cancellation(id)).await };
        (self.client.spawn)(notice.map(drop).boxed_local());
    }
}

/// Ends the session, so that the server need not keep it until it times out.
impl Drop for HttpMcpClient {
    fn drop(&mut self) {
        let Some(era @ Era::Sessions { id: Some(_), .. }) = self.era.take() else { return };
        let (transport, headers) = (self.transport.clone(), self.post(&era, "", &Headers::default()).headers);
        let request = Request { method: Method::Delete, headers, ..Request::get("") };
        (self.spawn)(async move { drop(transport.send(request).await) }.boxed_local());
    }
}

/// Turns an address as it was typed into the endpoint's URL and a label for it. A query stays in the URL,
/// and out of the label, since it may hold a token.
pub fn endpoint(typed: &str) -> (String, String) {
    let (scheme, rest) = typed.trim().split_once("://").unwrap_or(("http", typed.trim()));
    let (rest, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
    (format!("{}://{host}/{}{query}", scheme.to_lowercase(), if path.is_empty() { "mcp" } else { path }), host.into())
}

impl HttpMcpClient {
    /// Makes a client that has not spoken to its server yet. `spawn` sends the requests that cancel a call and end a session.
    pub fn new(transport: Rc<dyn Transport>, clock: Rc<dyn Clock>, spawn: Spawn) -> Self {
        Self {
            transport,
            clock,
            spawn,
            era: RefCell::default(),
            last_id: Cell::default(),
            list_changed: Cell::default(),
        }
    }

    fn message(&self, method: &str, params: Value) -> (u64, Value) {
        self.last_id.update(|id| id + 1);
        (self.last_id.get(), protocol::request(self.last_id.get(), method, params))
    }

    /// Prepares a POST with the headers of this era. The `extra` headers are for the stateless era alone.
    fn post(&self, era: &Era, method: &str, extra: &Headers) -> JsonRpcPost<'_> {
        let mut headers = Headers::default();
        match era {
            Era::Stateless => {
                headers = extra.clone();
                headers.add("MCP-Protocol-Version", STATELESS_VERSION);
                headers.add("Mcp-Method", method);
            }
            Era::Sessions { version, id } => {
                // The first version of the transport has no such header, and its servers may not allow it.
                if version.as_str() > "2025-03-26" {
                    headers.add("MCP-Protocol-Version", version);
                }
                id.iter().for_each(|id| headers.add(SESSION_HEADER, id));
            }
        }
        JsonRpcPost {
            transport: self.transport.as_ref(),
            clock: self.clock.as_ref(),
            headers,
            list_changed: &self.list_changed,
        }
    }

    async fn exchange(&self, era: &Era, method: &str, params: Value, extra: &Headers) -> Result<Value, McpError> {
        let params = if matches!(era, Era::Stateless) { protocol::stateless(params) } else { params };
        let (post, (id, message)) = (self.post(era, method, extra), self.message(method, params));
        let needs_cancelling = method == "tools/call" && matches!(era, Era::Sessions { .. });
        let mut cancel = CancelOnDrop { client: self, call: needs_cancelling.then(|| (post.headers.clone(), id)) };
        let outcome = post.read(post.send(message).await?, id).await;
        // After a reply that broke off, the call may still be running.
        cancel.call.take_if(|_| outcome != Err(McpError::Broken));
        outcome
    }

    async fn open_session(&self) -> Result<Era, McpError> {
        let post = self.post(&Era::Sessions { version: String::new(), id: None }, "", &Headers::default());
        let (id, message) = self.message("initialize", protocol::greeting());
        let response = post.send(message).await?;
        let session = response.headers.get(SESSION_HEADER).map(str::to_owned);
        let version = header_value(&text_at(&post.read(response, id).await?, "/protocolVersion"));
        let era = Era::Sessions { version, id: session };
        self.post(&era, "", &Headers::default()).send(protocol::initialized()).await?;
        Ok(era)
    }

    /// Finds out which era the server speaks. Older servers refuse a stateless request in many ways, and their CORS list
    /// may not even have its headers. So only a refusal that no session could cure counts as the answer.
    async fn find_era(&self) -> Result<Era, McpError> {
        match self.exchange(&Era::Stateless, "tools/list", json!({}), &Headers::default()).await {
            Ok(_) => Ok(Era::Stateless),
            Err(error @ McpError::Status { status: 401 | 403 | 429 | 502..=504, .. }) => Err(error),
            Err(error @ McpError::Protocol { code, .. }) if STATELESS_REFUSALS.contains(&code) => Err(error),
            Err(_) => self.open_session().await,
        }
    }

    async fn request(&self, method: &str, params: Value, extra: &Headers) -> Result<Value, McpError> {
        let known = self.era.borrow().clone();
        let mut era = match known {
            Some(era) => era,
            None => self.find_era().await?,
        };
        let mut outcome = self.exchange(&era, method, params.clone(), extra).await;
        // A server that does not know the session has run nothing, so even a write may be sent again.
        if matches!(era, Era::Sessions { .. }) && outcome.as_ref().is_err_and(is_about_the_session) {
            era = self.open_session().await?;
            outcome = self.exchange(&era, method, params, extra).await;
        }
        if matches!(era, Era::Sessions { id: None, .. }) && outcome.as_ref().is_err_and(is_about_the_session) {
            outcome = Err(McpError::SessionHidden);
        }
        self.era.replace((outcome.is_ok() || method == "tools/call").then_some(era));
        outcome
    }
}

/// Whether the server may have refused the session. The protocol says 404, and the reference server gives 400. An error
/// under 200 comes from a call that has begun.
fn is_about_the_session(error: &McpError) -> bool {
    matches!(error, McpError::Status { status: 400 | 404, .. })
}

impl McpClient for HttpMcpClient {
    fn list(&self) -> LocalBoxFuture<'_, Result<Vec<Value>, McpError>> {
        protocol::all_pages(async |params| self.request("tools/list", params, &Headers::default()).await).boxed_local()
    }

    fn call<'a>(&'a self, tool: &'a Value, arguments: &'a Arguments) -> LocalBoxFuture<'a, Result<Value, McpError>> {
        Box::pin(async move {
            let name = text_at(tool, "/name");
            let mut headers: Headers = [("Mcp-Name", header_value(&name))].into_iter().collect();
            add_parameter_headers(&mut headers, tool.get("inputSchema").unwrap_or(&Value::Null), arguments);
            protocol::call_to_its_end(&name, arguments, async |params| {
                self.request("tools/call", params, &headers).await
            })
            .await
        })
    }

    fn take_list_changed(&self) -> bool {
        self.list_changed.take()
    }
}
