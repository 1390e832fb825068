//! This runs the real server of a stdio relay, and sorts its messages into the relay's own and the client's.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::process::{ExitCode, ExitStatus, Stdio};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::LocalBoxFuture;
use rebound_core::tools::mcp::protocol::{self, LIST_CHANGED};
use rebound_proxy::relay::json_rpc::{self, Envelope, INTERNAL_ERROR};
use rebound_proxy::relay::{LinkError, ServerLink, ServerRequest};
use tokio::io::{AsyncWriteExt, Stdout};
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{Mutex, oneshot, watch};

use crate::mcp::lines::{LineReader, line_writer};
use crate::{processes, terminal};

/// The ids of the relay's own requests start with this, so that a late response never reaches the client.
const OWN_ID: &str = "\"rebound-";
/// A server that is started again has this long to answer its greeting.
const START_TIMEOUT: Duration = Duration::from_secs(30);

/// Writes whole lines to the client.
pub struct ClientOutput(pub Mutex<Stdout>);

impl ClientOutput {
    /// Writes a line, and says whether it went out.
    pub async fn send(&self, line: String) -> bool {
        let mut stdout = self.0.lock().await;
        stdout.write_all((line + "\n").as_bytes()).await.is_ok() && stdout.flush().await.is_ok()
    }
}

/// The server, over all the times that it is started.
pub struct ServerProcess {
    command: Vec<String>,
    client: Rc<ClientOutput>,
    /// Whether a server that has ended is started again when it is next needed.
    restarts: bool,
    running: RefCell<Rc<Running>>,
    starting: Mutex<()>,
    /// The parameters of the client's `initialize`, with which a restarted server is greeted.
    greeting: RefCell<Option<String>>,
    last_id: Cell<u64>,
    /// Whether the server has announced a change to its tools since this was last taken.
    pub list_changed: Rc<Cell<bool>>,
    /// How the server has ended, once that ends the relay too.
    pub exit: watch::Sender<Option<ExitCode>>,
}

/// One process of the server.
#[derive(Default)]
struct Running {
    /// Its input, until it has ended or been closed.
    input: RefCell<Option<UnboundedSender<String>>>,
    /// Who waits for the response to which of the relay's own requests.
    waiting: RefCell<HashMap<String, oneshot::Sender<String>>>,
    /// The ids of the client's requests that it has not answered.
    passed: RefCell<HashSet<String>>,
    /// Whether its end is the relay's end, whatever the policy.
    is_last: Cell<bool>,
}

impl Running {
    fn write(&self, line: String) -> bool {
        self.input.borrow().as_ref().is_some_and(|input| input.send(line).is_ok())
    }
}

/// Tells the server, when it is dropped, that a request which still has no response has been given up on.
struct CancelOnDrop<'a>(&'a Running, &'a str);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        if self.0.waiting.borrow_mut().remove(self.1).is_some() {
            self.0.write(protocol::cancellation(self.1.trim_matches('"')).to_string());
        }
    }
}

/// Gives the status to exit with after a server has ended like this.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

impl ServerProcess {
    /// Starts the server, with the environment and the standard error of this process.
    pub fn start(command: Vec<String>, client: Rc<ClientOutput>, restarts: bool) -> Result<Self> {
        let (running, starting, greeting, last_id, list_changed, exit) = Default::default();
        let server = Self { command, client, restarts, running, starting, greeting, last_id, list_changed, exit };
        // A server that ends before it has said anything would only do so again.
        server.spawn()?.is_last.set(true);
        Ok(server)
    }

    fn spawn(&self) -> Result<Rc<Running>> {
        let (program, arguments) = self.command.split_first().context("The server's command is missing.")?;
        let spawned = Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.with_context(|| format!("{program} could not be started"))?;
        let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("It has no standard streams")?;
        let running = Rc::new(Running { input: Some(line_writer(stdin)).into(), ..Running::default() });
        tokio::task::spawn_local(self.listen(running.clone(), child, stdout));
        self.running.replace(running.clone());
        Ok(running)
    }

    fn listen(&self, running: Rc<Running>, mut child: Child, stdout: ChildStdout) -> impl Future<Output = ()> + use<> {
        let (client, list_changed, exit, restarts) =
            (self.client.clone(), self.list_changed.clone(), self.exit.clone(), self.restarts);
        async move {
            let mut lines = LineReader::new(stdout);
            while let Some(line) = lines.next().await {
                let message = Envelope::read(&line);
                list_changed.update(|before| before || message.as_ref().is_some_and(|it| it.is(LIST_CHANGED)));
                running.is_last.update(|before| before && (message.is_none() || running.input.borrow().is_none()));
                let answered = message.filter(|it| it.method.is_none()).map(|it| it.id_text().to_owned());
                match answered {
                    Some(id) if id.starts_with(OWN_ID) && !running.passed.borrow().contains(&id) => {
                        running.waiting.borrow_mut().remove(&id).map(|waiter| waiter.send(line));
                    }
                    _ => {
                        answered.map(|id| running.passed.borrow_mut().remove(&id));
                        client.send(line).await;
                    }
                }
            }
            running.input.take();
            running.waiting.take();
            if !restarts || running.is_last.get() {
                exit.send_replace(Some(child.wait().await.map_or(ExitCode::FAILURE, exit_code)));
                return;
            }
            terminal::eprint("rebound mcp: The server has ended. It is started again when it is next needed.");
            for id in running.passed.take() {
                client.send(json_rpc::error(&id, INTERNAL_ERROR, "the server ended before it answered")).await;
            }
            child.kill().await.ok();
        }
    }

    /// Gives the process that is running, and starts and greets one if that is allowed and needed.
    async fn ready(&self) -> Result<Rc<Running>> {
        let _turn = self.starting.lock().await;
        let running = self.running.borrow().clone();
        if running.input.borrow().is_some() {
            return Ok(running);
        }
        ensure!(self.restarts && !running.is_last.get(), "the server has ended");
        let (running, greeting) = (self.spawn()?, self.greeting.borrow().clone());
        // A call may be given up on in mid-greeting, and the next must not find a server that was never greeted.
        self.running.take();
        if let Some(params) = greeting {
            let greeted = tokio::time::timeout(START_TIMEOUT, self.request(&running, "initialize", &params)).await;
            ensure!(matches!(greeted, Ok(Ok(_))), "the server could not be started again");
            running.write(protocol::initialized().to_string());
        }
        self.running.replace(running.clone());
        Ok(running)
    }

    async fn request(&self, running: &Running, method: &str, params: &str) -> Result<String, LinkError> {
        self.last_id.update(|id| id + 1);
        let (id, (sender, response)) = (format!("{OWN_ID}{}\"", self.last_id.get()), oneshot::channel());
        if !running.write(json_rpc::request(&id, method, params)) {
            return Err(LinkError::NotSent("the server has ended".into()));
        }
        running.waiting.borrow_mut().insert(id.clone(), sender);
        let _cancel = CancelOnDrop(running, &id);
        response.await.map_err(|_| LinkError::Broken)
    }

    /// Passes a message of the client's on as it is.
    pub async fn pass(&self, line: String) {
        let request = Envelope::read(&line).filter(|message| message.method.is_some() && message.id.is_some());
        let (id, greeting) = request
            .map(|it| (it.id_text().to_owned(), it.is("initialize").then(|| it.params_text().to_owned())))
            .unzip();
        match (self.ready().await, id) {
            (Ok(running), id) => {
                running.passed.borrow_mut().extend(id);
                running.write(line);
            }
            (Err(error), Some(id)) => {
                self.client.send(json_rpc::error(&id, INTERNAL_ERROR, &format!("{error:#}"))).await;
            }
            (Err(_), None) => {}
        }
        greeting.flatten().into_iter().for_each(|params| drop(self.greeting.replace(Some(params))));
    }

    /// Closes the server's input, which asks it to end.
    pub fn close(&self) {
        let running = self.running.borrow();
        running.is_last.set(true);
        if running.input.take().is_none() {
            self.exit.send_modify(|exit| *exit = exit.or(Some(ExitCode::SUCCESS)));
        }
    }
}

impl ServerLink for ServerProcess {
    fn send(&self, request: ServerRequest) -> LocalBoxFuture<'_, Result<String, LinkError>> {
        Box::pin(async move {
            let running = self.ready().await.map_err(|error| LinkError::NotSent(format!("{error:#}")))?;
            self.request(&running, &request.method, &request.params).await
        })
    }

    fn kill(&self) {
        processes::kill_descendants(&HashSet::new());
        self.running.borrow().input.take();
    }
}
