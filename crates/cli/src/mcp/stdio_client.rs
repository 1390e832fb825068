//! This starts an MCP server, and talks to it over its standard input and output. It keeps the server's JSON as it is,
//! since an SDK's types drop the fields that they do not know.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use rebound_base::json::text_at;
use rebound_core::tools::mcp::{McpClient, McpError, protocol};
use rebound_llm::Arguments;
use serde_json::{Value, json};
use tokio::process::{Child, Command};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::lines::{LineReader, line_writer};

/// How long a server has to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);

/// Talks to a server that is a child process, which ends when this is dropped.
pub struct StdioMcpClient {
    child: Option<Child>,
    input: UnboundedSender<String>,
    inbox: Rc<Inbox>,
    last_id: Cell<u64>,
    is_stateless: bool,
}

/// What the task that reads the server's output shares with the client.
#[derive(Default)]
struct Inbox {
    /// Who waits for which response.
    waiting: RefCell<HashMap<u64, oneshot::Sender<Value>>>,
    has_ended: Cell<bool>,
    list_changed: Cell<bool>,
}

/// Tells the server, when it is dropped, that a request which still has no response has been given up on.
struct CancelOnDrop<'a>(&'a StdioMcpClient, u64);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        if self.0.inbox.waiting.borrow_mut().remove(&self.1).is_some() {
            self.0.input.send(protocol::cancellation(self.1).to_string()).ok();
        }
    }
}

impl StdioMcpClient {
    /// Starts the server and greets it. No shell is involved, and the server gets none of the `hidden` variables.
    ///
    /// `initialize` comes first, since some older servers exit on anything else. A server that refuses it is started again
    /// and spoken to without a session.
    pub async fn start(program: &str, arguments: &[String], hidden: &[&str]) -> Result<Self> {
        let client = Self::spawn(program, arguments, hidden)?;
        let Err(refusal) = client.request("initialize", protocol::greeting()).await else {
            client.input.send(protocol::initialized().to_string()).ok();
            return Ok(client);
        };
        let mut client = Self::spawn(program, arguments, hidden)?;
        client.is_stateless = true;
        client.request("server/discover", json!({})).await.map_err(|_| match refusal {
            McpError::NoResponse | McpError::Broken => anyhow!("{program} did not answer as an MCP server: it ended"),
            other => anyhow!("{program} did not answer as an MCP server: it {other}"),
        })?;
        Ok(client)
    }

    fn spawn(program: &str, arguments: &[String], hidden: &[&str]) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let command = hidden.iter().fold(&mut command, Command::env_remove);
        let mut child = command.spawn().with_context(|| format!("{program} could not be started"))?;
        let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("It has no standard streams")?;
        let (input, inbox) = (line_writer(stdin), Rc::<Inbox>::default());
        let (answers, shared, mut lines) = (input.downgrade(), inbox.clone(), LineReader::new(stdout));
        tokio::task::spawn_local(async move {
            while let Some(line) = lines.next().await {
                let answer = serde_json::from_str(&line).ok().and_then(|message| shared.take(message));
                answer.zip(answers.upgrade()).map(|(answer, input)| input.send(answer.to_string()));
            }
            shared.has_ended.set(true);
            shared.waiting.take();
        });
        Ok(Self { child: Some(child), input, inbox, last_id: Cell::default(), is_stateless: false })
    }

    async fn request(&self, method: &str, params: Value) -> Result<Value, McpError> {
        if self.inbox.has_ended.get() {
            return Err(McpError::NoResponse);
        }
        self.last_id.update(|id| id + 1);
        let (id, (sender, response)) = (self.last_id.get(), oneshot::channel());
        self.inbox.waiting.borrow_mut().insert(id, sender);
        let _cancel = CancelOnDrop(self, id);
        let params = if self.is_stateless { protocol::stateless(params) } else { params };
        self.input.send(protocol::request(id, method, params).to_string()).map_err(|_| McpError::NoResponse)?;
        protocol::outcome(response.await.map_err(|_| McpError::Broken)?)
    }
}

impl Inbox {
    /// Takes one of the server's messages, and gives the answer if it wants one.
    fn take(&self, message: Value) -> Option<Value> {
        match (message.get("id"), message.get("method")) {
            (Some(_), Some(_)) => return Some(protocol::answer_to(&message)),
            (Some(id), None) => drop(self.waiting.borrow_mut().remove(&id.as_u64()?)?.send(message)),
            (None, method) => {
                self.list_changed.update(|before| before || method.is_some_and(|it| it == protocol::LIST_CHANGED))
            }
        }
        None
    }
}

/// Gives the server a moment to read its last messages and to end, and then kills it.
impl Drop for StdioMcpClient {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            tokio::task::spawn_local(async move { tokio::time::timeout(GRACE, child.wait()).await.ok() });
        }
    }
}

impl McpClient for StdioMcpClient {
    fn list(&self) -> LocalBoxFuture<'_, Result<Vec<Value>, McpError>> {
        protocol::all_pages(async |params| self.request("tools/list", params).await).boxed_local()
    }

    fn call<'a>(&'a self, tool: &'a Value, arguments: &'a Arguments) -> LocalBoxFuture<'a, Result<Value, McpError>> {
        let send = async |params| self.request("tools/call", params).await;
        Box::pin(async move { protocol::call_to_its_end(&text_at(tool, "/name"), arguments, send).await })
    }

    fn take_list_changed(&self) -> bool {
        self.inbox.list_changed.take()
    }
}
