//! This answers the `rebound mcp` processes that an agent has started during its run.

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::rc::Rc;

use anyhow::Result;
use futures::future::LocalBoxFuture;
use rebound_base::time::Clock;
use rebound_proxy::relay::{LinkError, ServerLink, ServerRequest};
use subtle::ConstantTimeEq;
use tokio::net::TcpStream;
use tokio::sync::oneshot;

use super::stage::Current;
use crate::clock::SystemClock;
use crate::mcp::run_link::{self, FromRun, Opening, Sender, ToRun};
use crate::mcp::{Registration, RunAddress};
use crate::server;
use crate::server::access_control::AccessControl;

type Sent = Result<String, LinkError>;

/// The way to a real server, through the `rebound mcp` that has asked.
struct RemoteLink {
    relay: Sender,
    last_number: Cell<u64>,
    waiting: RefCell<Option<oneshot::Sender<Sent>>>,
}

/// Tells the relay, when it is dropped, that a request which still has no response has been given up on.
struct CancelOnDrop<'a>(&'a RemoteLink);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        if self.0.waiting.take().is_some() {
            self.0.relay.send(&FromRun::Cancel);
        }
    }
}

impl ServerLink for RemoteLink {
    fn send(&self, request: ServerRequest) -> LocalBoxFuture<'_, Sent> {
        Box::pin(async move {
            let (sender, response) = oneshot::channel();
            self.last_number.update(|number| number + 1);
            self.waiting.replace(Some(sender));
            self.relay.send(&FromRun::Send(self.last_number.get(), request));
            let _cancel = CancelOnDrop(self);
            response.await.unwrap_or(Err(LinkError::Broken))
        })
    }

    fn kill(&self) {
        self.relay.send(&FromRun::Kill);
    }
}

/// Starts answering, and makes this run findable for as long as the registration is kept.
pub async fn start(current: Current) -> Result<Registration> {
    let listener = server::listen(0).await?;
    let address = RunAddress { socket: listener.local_addr()?, token: AccessControl::new()?.token };
    let registration = address.register()?;
    tokio::task::spawn_local(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::task::spawn_local(answer(stream, address.token.clone(), current.clone()));
        }
    });
    Ok(registration)
}

async fn answer(stream: TcpStream, token: String, current: Current) -> Option<()> {
    let (sender, mut receiver) = run_link::split(stream);
    let opening: Opening = receiver.next().await?;
    let is_known = bool::from(opening.token.as_bytes().ct_eq(token.as_bytes()));
    let relay = current.borrow().as_ref().filter(|_| is_known)?.relay(opening.settings);
    let Some(request) = opening.request else {
        sender.send(&FromRun::Joined(relay.is_defended()));
        return Some(());
    };
    let link = Rc::new(RemoteLink { relay: sender.clone(), last_number: Cell::default(), waiting: RefCell::default() });
    let mut until_read = pin!(async {
        while let ToRun::Got(number, sent) = receiver.next().await? {
            link.waiting.borrow_mut().take_if(|_| number == link.last_number.get()).map(|waiter| waiter.send(sent));
        }
        Some(())
    });
    // The connection closes when the client gives up, or its relay ends.
    let (answer, receipt) = tokio::select! {
        biased;
        answered = relay.answer(&request, link.clone()) => answered,
        _ = &mut until_read => return None,
    };
    sender.send(&FromRun::Answered(answer));
    until_read.await?;
    receipt?.confirm(SystemClock.now());
    Some(())
}
