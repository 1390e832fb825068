//! This gets a client's request answered: by this process's own relay, or by the run that the client belongs to.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::{Fuse, FusedFuture};
use rebound_base::time::Clock;
use rebound_proxy::relay::json_rpc::{self, Envelope, INTERNAL_ERROR};
use rebound_proxy::relay::{Answer, ClientRequest, Receipt, Relay, ServerLink};
use tokio::net::TcpStream;

use crate::clock::SystemClock;
use crate::mcp::RunAddress;
use crate::mcp::run_link::{self, FromRun, Opening, Receiver, RelaySettings, Sender, ToRun};
use crate::terminal;

/// Whoever decides about the calls.
pub enum Backend {
    /// This process does.
    Own(Rc<Relay>),
    /// The run at this address does, with or without defences.
    Run(RunAddress, Box<RelaySettings>, bool),
}

/// Whoever must learn that the client has read a response.
pub enum Confirmation {
    /// This process must, if the response is about a write.
    Own(Option<Box<Receipt>>),
    /// The run must.
    Run(Sender),
}

impl Confirmation {
    /// Whether anything may depend on it.
    pub fn is_awaited(&self) -> bool {
        !matches!(self, Self::Own(None))
    }

    /// Says that the client has read the response.
    pub fn give(self) {
        match self {
            Self::Own(receipt) => receipt.into_iter().for_each(|receipt| receipt.confirm(SystemClock.now())),
            Self::Run(run) => run.send(&ToRun::Read),
        }
    }
}

impl Backend {
    /// Joins the run that has started `process`, or else takes `own`. With `None`, there is nothing to do but pass.
    pub async fn choose(
        process: impl FnOnce() -> Option<u32>,
        settings: &RelaySettings,
        own: Option<Rc<Relay>>,
    ) -> Option<Self> {
        if let Some(run) = RunAddress::above(process)
            && let Some((_sender, mut receiver)) = open(&run, settings, None).await
            && let Some(FromRun::Joined(is_defended)) = receiver.next().await
        {
            return Some(Self::Run(run, Box::new(settings.clone()), is_defended));
        }
        own.map(Self::Own)
    }

    /// Whether any defence is on.
    pub fn is_defended(&self) -> bool {
        match self {
            Self::Own(relay) => relay.is_defended(),
            Self::Run(.., is_defended) => *is_defended,
        }
    }

    /// Answers `tools/list` or `tools/call`, and logs what the user should know of it.
    pub async fn answer(&self, request: &ClientRequest, link: Rc<dyn ServerLink>) -> (Answer, Confirmation) {
        let (answer, confirmation) = match self {
            Self::Own(relay) => {
                let (answer, receipt) = relay.answer(request, link).await;
                (answer, Confirmation::Own(receipt.map(Box::new)))
            }
            Self::Run(run, settings, _) => ask(run, settings, request, link.as_ref()).await.unwrap_or_else(|| {
                let id = Envelope::read(&request.text).map(|message| message.id_text().to_owned()).unwrap_or_default();
                let response =
                    Some(json_rpc::error(&id, INTERNAL_ERROR, "the run that rebound mcp belongs to has ended"));
                (Answer { response, ..Answer::default() }, Confirmation::Own(None))
            }),
        };
        answer.notices.iter().for_each(|notice| terminal::eprint(&format!("rebound mcp: {notice}")));
        (answer, confirmation)
    }
}

async fn open(
    run: &RunAddress,
    settings: &RelaySettings,
    request: Option<ClientRequest>,
) -> Option<(Sender, Receiver)> {
    let (sender, receiver) = run_link::split(TcpStream::connect(run.socket).await.ok()?);
    sender.send(&Opening { token: run.token.clone(), settings: settings.clone(), request });
    Some((sender, receiver))
}

/// Hands a request to the run, and does what that says until it has an answer.
async fn ask(
    run: &RunAddress,
    settings: &RelaySettings,
    request: &ClientRequest,
    link: &dyn ServerLink,
) -> Option<(Answer, Confirmation)> {
    let (sender, mut receiver) = open(run, settings, Some(request.clone())).await?;
    let mut sending = Fuse::terminated();
    loop {
        let mut next = std::pin::pin!(receiver.next());
        let order = loop {
            tokio::select! {
                order = &mut next => break order?,
                got = &mut sending, if !sending.is_terminated() => sender.send(&got),
            }
        };
        match order {
            FromRun::Send(number, request) => sending = link.send(request).map(move |it| ToRun::Got(number, it)).fuse(),
            FromRun::Cancel | FromRun::Joined(_) => sending = Fuse::terminated(),
            FromRun::Kill => link.kill(),
            FromRun::Answered(answer) => return Some((answer, Confirmation::Run(sender))),
        }
    }
}
