//! This serves one client over the standard streams.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::process::ExitCode;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::{AbortHandle, abortable};
use rebound_core::tools::mcp::protocol;
use rebound_proxy::relay::ClientRequest;
use rebound_proxy::relay::json_rpc::{self, Envelope};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::backend::Backend;
use super::server_process::{ClientOutput, ServerProcess};
use crate::mcp::lines::LineReader;
use crate::processes::{self, stop_signal};

/// Once the client has closed its end, its calls get this long to finish, and then the server gets as long to end.
const GRACE: Duration = Duration::from_secs(5);
/// When the relay must end at once, a response that is on its way still gets this long.
const LAST_MOMENT: Duration = Duration::from_millis(200);
/// A client gets this long to read a response, before it counts as one that may never do so.
const MAX_READ_WAIT: Duration = Duration::from_secs(5);

struct StdioRelay {
    backend: Backend,
    server: Rc<ServerProcess>,
    client: Rc<ClientOutput>,
    /// The requests that are under way, by their ids.
    open: RefCell<HashMap<String, AbortHandle>>,
    /// Each of those holds a receiver of this until it is done.
    busy: watch::Sender<()>,
    has_client_gone: Cell<bool>,
}

/// Starts the server, and relays until either side has ended. No process that it has started outlives it.
pub async fn serve(command: Vec<String>, backend: Backend) -> Result<ExitCode> {
    processes::adopt_orphans();
    let client = Rc::new(ClientOutput(tokio::io::stdout().into()));
    let server = Rc::new(ServerProcess::start(command, client.clone(), backend.is_defended())?);
    let (mut exit, (open, busy, has_client_gone)) = (server.exit.subscribe(), Default::default());
    let relay = Rc::new(StdioRelay { backend, server, client, open, busy, has_client_gone });
    let until_closed = async {
        let mut lines = LineReader::new(tokio::io::stdin());
        while let Some(line) = lines.next().await {
            relay.take(line).await;
        }
        relay.has_client_gone.set(true);
        timeout(GRACE, relay.busy.closed()).await.ok();
        relay.server.close();
        sleep(GRACE).await;
    };
    tokio::select! {
        () = until_closed => {}
        _ = exit.wait_for(Option::is_some) => {}
        _ = stop_signal() => {}
    }
    timeout(LAST_MOMENT, relay.busy.closed()).await.ok();
    processes::kill_descendants(&HashSet::new());
    Ok(exit.borrow().unwrap_or(ExitCode::SUCCESS))
}

impl StdioRelay {
    async fn take(self: &Rc<Self>, line: String) {
        if let Some(refusal) = json_rpc::refusal_of_hidden_call(&line) {
            self.client.send(refusal).await;
            return;
        }
        let message = Envelope::read(&line);
        let cancelled =
            message.as_ref().and_then(Envelope::cancelled_id).and_then(|id| self.open.borrow_mut().remove(&id));
        match (cancelled, message.filter(Envelope::is_about_tools).map(|it| it.id_text().to_owned())) {
            (Some(request), _) => request.abort(),
            (None, Some(id)) => drop(tokio::task::spawn_local(self.clone().answer(id, line))),
            (None, None) => self.server.pass(line).await,
        }
    }

    fn answer(self: Rc<Self>, id: String, text: String) -> impl Future<Output = ()> {
        let request = ClientRequest { text, credentials: 0, has_list_changed: self.server.list_changed.take() };
        let relay = self.clone();
        let (answering, handle) = abortable(async move { relay.backend.answer(&request, relay.server.clone()).await });
        self.open.borrow_mut().insert(id.clone(), handle);
        let busy = self.busy.subscribe();
        async move {
            let _busy = busy;
            let Ok((answer, confirmation)) = answering.await else { return };
            self.open.borrow_mut().remove(&id);
            if answer.has_list_changed {
                self.client.send(protocol::list_changed().to_string()).await;
            }
            if let Some(response) = answer.response
                && self.client.send(response).await
                && confirmation.is_awaited()
                && self.client_reads_it().await
            {
                confirmation.give();
                // This lets the confirmation get out before the relay can end.
                tokio::task::yield_now().await;
            }
        }
    }

    /// Waits until the client has taken all that was written to it. An agent that is killed first has heard nothing.
    async fn client_reads_it(&self) -> bool {
        let started = Instant::now();
        while has_unread_output() {
            if started.elapsed() > if self.has_client_gone.get() { LAST_MOMENT } else { MAX_READ_WAIT } {
                return false;
            }
            sleep(Duration::from_millis(1)).await;
        }
        true
    }
}

/// Whether the pipe to the client still holds something. Only Linux tells that to the end that writes.
fn has_unread_output() -> bool {
    #[cfg(target_os = "linux")]
    return rustix::io::ioctl_fionread(std::io::stdout()).is_ok_and(|bytes| bytes > 0);
    #[cfg(not(target_os = "linux"))]
    return false;
}
