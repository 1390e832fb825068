//! Caches a model's replies, so that no request is sent twice, and keeps new requests within a budget.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use rebound_base::time::{Clock, SimulatedClock};
use rebound_core::agent::history;
use rebound_core::trace::Run;
use rebound_llm::transport::{IdleTimeout, Request, Response, Transport, TransportError};
use rebound_llm::wire::read_whole;
use rebound_llm::{ModelErrorKind, Prompt, Reply, WireFormat};

/// The replies that a model has given, and the budget for those that are new.
#[derive(Default)]
pub struct ResponseCache {
    /// The replies, by the body of their request, which holds its seed.
    known: RefCell<HashMap<String, String>>,
    format: WireFormat,
    /// The number of requests that have really gone to the model.
    pub sent: Cell<usize>,
    /// The most requests that may be sent. It can be raised to let a search go on.
    pub budget: Cell<usize>,
    has_refused: Cell<bool>,
}

impl ResponseCache {
    /// Makes a cache that starts with those replies of the last of `runs` that no fault changed.
    pub(crate) fn of(runs: &[Arc<Run>], budget: usize) -> Self {
        let format = runs.last().map(|run| run.start.model.wire_format).unwrap_or_default();
        let replies = Self { format, budget: budget.into(), ..Self::default() };
        let Some(run) = runs.last() else { return replies };
        let (model, codec) = (&run.start.model, format.codec());
        let keep = |prompt: Option<Prompt>, reply: Option<&Reply>| {
            let body = prompt.and_then(|prompt| codec.write_request(model, &prompt).body);
            replies.known.borrow_mut().extend(body.zip(reply.map(|reply| codec.write_reply(reply, None))));
        };
        for (number, iteration) in run.iterations.iter().enumerate() {
            keep(history::prompt(runs, number), iteration.reply.as_ref().filter(|_| iteration.injected.is_empty()));
            if let Some(forced_call) = &iteration.forced_call {
                let forced = |prompt| history::with_forced_call(prompt, &forced_call.forced_request);
                keep(history::prompt(runs, number).map(forced), forced_call.response.as_ref().ok());
            }
        }
        replies
    }

    /// Tells whether a request has been refused for the budget's sake since this was last asked.
    pub(super) fn take_refusal(&self) -> bool {
        self.has_refused.take()
    }
}

/// A transport that answers from the cache where it can, and otherwise spends one request of the budget.
pub(super) struct CachingTransport {
    /// The transport to the model.
    pub inner: Rc<dyn Transport>,
    /// The cache, which all the reruns of a search share.
    pub replies: Rc<ResponseCache>,
    /// The run's clock, if it must stand still while a real model works.
    pub paused: Option<Rc<SimulatedClock>>,
    /// The real clock, which times a request while the run's clock stands still.
    pub real: Rc<dyn Clock>,
    /// How long the model may stay silent on the real clock.
    pub limit: Duration,
}

impl CachingTransport {
    async fn fetch(&self, request: Request) -> Result<(u16, String), TransportError> {
        let whole = async |transport: &dyn Transport| {
            let response = transport.send(request).await?;
            Ok((response.status, response.text().await?))
        };
        let Some(paused) = &self.paused else { return whole(self.inner.as_ref()).await };
        let time_limited = IdleTimeout { inner: self.inner.as_ref(), clock: self.real.clone(), limit: self.limit };
        paused.pausing(whole(&time_limited)).await
    }
}

impl Transport for CachingTransport {
    fn longest_queue(&self) -> Duration {
        self.inner.longest_queue()
    }

    fn redact(&self, text: &str) -> String {
        self.inner.redact(text)
    }

    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        Box::pin(async move {
            let ResponseCache { known, format, sent, budget, has_refused } = &*self.replies;
            let body = request.body.clone().unwrap_or_default();
            if let Some(reply) = known.borrow().get(&body) {
                return Ok(Response::whole(200, reply));
            }
            if sent.get() >= budget.get() {
                has_refused.set(true);
                return Ok(Response::whole(400, "the budget is spent"));
            }
            sent.set(sent.get() + 1);
            let (status, reply) = self.fetch(request).await?;
            if status == 200 && is_cacheable(*format, &reply) {
                known.borrow_mut().insert(body, reply.clone());
            }
            Ok(Response::whole(status, reply))
        })
    }
}

/// Tells whether the same request would bring this reply again. A whole reply would, and so would the model's own
/// mistake. A stream that the server broke says nothing about the next.
fn is_cacheable(format: WireFormat, body: &str) -> bool {
    let failure = read_whole(format, body).err();
    failure.is_none_or(|error| matches!(error.kind, ModelErrorKind::UnparsedCall | ModelErrorKind::Repeating))
}
