//! One request of an agent on its way to the server and back, through the faults of the server and the model.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use rebound_core::config::{FaultKind, Layer};
use rebound_core::faults::{Injector, corrupt_reply};
use rebound_core::trace::{Event, FailedRequest, Failure, Outcome, Run};
use rebound_llm::ModelErrorKind::{Busy, CutShort, Garbled, Stalled, Unreachable};
use rebound_llm::transport::{KEY_MARK, Request, Response, Transport, TransportError};
use rebound_llm::{ModelError, Reply, codec};

use crate::chat_request::RequestPatch;
use crate::{ChatRequest, Proxy, Session, response};

/// Of a reply that is recorded or held.
const MAX_REPLY_MB: usize = 32;

/// While it lives, no other request joins its conversation.
pub struct Exchange {
    pub proxy: Rc<Proxy>,
    pub session: Rc<Session>,
    pub asked: ChatRequest,
    pub delay: Duration,
}

/// What came of one request upstream.
pub struct Attempt {
    pub outcome: Result<Reply, ModelError>,
    /// What the agent gets, if this stands.
    pub response: Response,
}

impl Exchange {
    pub fn begin(proxy: Rc<Proxy>, session: Rc<Session>, asked: ChatRequest) -> Self {
        session.idle_since.set(None);
        let delay = session.ingest(&asked, &proxy);
        proxy.note(&session);
        Self { proxy, session, asked, delay }
    }

    pub fn run(&self) -> Option<Arc<Run>> {
        self.session.conversation().open_run().cloned()
    }

    pub fn record(&self, event: Event) {
        self.session.journal.record(event);
        self.proxy.note(&self.session);
    }

    pub fn injector(&self) -> Option<Rc<Injector>> {
        self.session.state.borrow().injector.clone()
    }

    /// With no defence. The reply streams through, unless a fault may have to change it.
    pub async fn relay(self, upstream: &dyn Transport) -> Response {
        let fault = self.injector().and_then(|injector| injector.for_request());
        let Attempt { outcome, response } =
            if fault.is_some() || self.injector().is_some_and(|it| it.stages_layer(Layer::Model)) {
                self.attempt(upstream, &RequestPatch::default(), fault).await
            } else {
                match self.send(upstream, &RequestPatch::default()).await {
                    Ok(response) => return self.record_stream(response),
                    Err(failed) => failed,
                }
            };
        self.conclude(outcome);
        response
    }

    /// A response whose status is 200.
    async fn send(&self, upstream: &dyn Transport, patch: &RequestPatch) -> Result<Response, Attempt> {
        let body = self.asked.body(&self.session.state.borrow().replaced, patch);
        // A mark that the agent wrote itself is no key.
        let body = if self.asked.text.contains(KEY_MARK) { body } else { self.asked.secrets.put_back(body) };
        let mut response = upstream.send(Request::post("", body)).await.map_err(|error| self.unreachable(&error))?;
        if response.status == 200 {
            return Ok(response);
        }
        let body = response.bytes(MAX_REPLY_MB).await.map_err(|error| self.unreachable(&error))?;
        let refusal = self.asked.secrets.out_of_refusal(&String::from_utf8_lossy(&body));
        let error = ModelError {
            retry_after_s: response.retry_after_s(),
            ..codec(self.asked.model.dialect).read_error(response.status, &refusal)
        };
        Err(Attempt { outcome: Err(error), response: response::whole(response.status, response.headers, body) })
    }

    fn unreachable(&self, cause: &TransportError) -> Attempt {
        let response = response::refusal(
            self.asked.model.dialect,
            502,
            &format!("rebound proxy got no reply from its upstream: {cause}"),
        );
        Attempt { outcome: Err(ModelError::new(Unreachable, cause)), response }
    }

    /// It meets no fault, and waits for the whole reply.
    pub async fn fetch(&self, upstream: &dyn Transport, patch: &RequestPatch) -> Attempt {
        let mut response = match self.send(upstream, patch).await {
            Ok(response) => response,
            Err(failed) => return failed,
        };
        match response.bytes(MAX_REPLY_MB).await {
            Ok(body) => Attempt {
                outcome: response::read(&self.asked, &body),
                response: response::whole(200, response.headers, body),
            },
            Err(cause) => Attempt { outcome: Err(ModelError::new(CutShort, &cause)), ..self.unreachable(&cause) },
        }
    }

    /// `fault` is the server's, if one strikes.
    pub async fn attempt(&self, upstream: &dyn Transport, patch: &RequestPatch, fault: Option<FaultKind>) -> Attempt {
        if fault == Some(FaultKind::ServerBusy) {
            const REASON: &str = "server busy, please try again (injected by rebound proxy)";
            return Attempt {
                outcome: Err(ModelError::new(Busy, REASON)),
                response: response::refusal(self.asked.model.dialect, 503, REASON),
            };
        }
        let Attempt { outcome, mut response } = self.fetch(upstream, patch).await;
        let (Ok(reply), Some(injector)) = (&outcome, self.injector()) else { return Attempt { outcome, response } };
        if let Some(fault) = fault {
            let opening = stream::iter([response.bytes(MAX_REPLY_MB).await.map(|body| response::opening(&body))]);
            let (kind, detail, rest) = match fault {
                FaultKind::Stall => (Stalled, "nothing more arrived", stream::pending().boxed_local()),
                _ => (
                    CutShort,
                    "it ended before the reply was done",
                    stream::iter([Err(TransportError("cut".into()))]).boxed_local(),
                ),
            };
            return Attempt {
                outcome: Err(ModelError::new(kind, detail)),
                response: Response { body: opening.chain(rest).boxed_local(), ..response },
            };
        }
        let spoiled =
            corrupt_reply::reply(&injector, reply.clone(), !patch.stands_alone && !self.asked.tools.is_empty());
        if spoiled != *reply {
            response = response::write(&self.asked, &spoiled, self.proxy.clock.now());
        }
        Attempt { outcome: Ok(spoiled), response }
    }

    /// Each chunk goes on at once, and the reply is recorded when it is whole.
    fn record_stream(self, Response { status, headers, body }: Response) -> Response {
        let length = headers.get("content-length").and_then(|length| length.parse::<usize>().ok());
        let (mut exchange, mut heard) = (Some(self), Vec::new());
        let listen = move |chunk: Option<Result<Vec<u8>, TransportError>>| {
            let bytes = chunk.as_ref().and_then(|chunk| chunk.as_deref().ok());
            heard.extend(bytes.filter(|_| exchange.is_some()).unwrap_or_default());
            let is_over = bytes.is_none() || Some(heard.len()) == length;
            let outcome = exchange.as_ref().and_then(|exchange| match heard.len() > MAX_REPLY_MB << 20 {
                true => Some(Err(ModelError::new(
                    Garbled,
                    format!("the reply is over {MAX_REPLY_MB} MB, and was passed on unread"),
                ))),
                false if is_over || bytes.is_some_and(response::may_be_whole) => {
                    Some(response::read(&exchange.asked, &heard)).filter(|it| is_over || it.is_ok())
                }
                false => None,
            });
            if let Some(outcome) = outcome
                && let Some(exchange) = exchange.take()
            {
                exchange.conclude(outcome);
            }
            std::future::ready(chunk)
        };
        Response { status, headers, body: body.map(Some).chain(stream::iter([None])).filter_map(listen).boxed_local() }
    }

    fn conclude(&self, outcome: Result<Reply, ModelError>) {
        match outcome {
            Ok(reply) => {
                self.record_reply(&reply);
                self.session.deliver(&reply);
            }
            Err(error) => self.record_failure(error, None),
        }
    }

    fn struck(&self) -> Vec<FaultKind> {
        self.injector().map(|injector| injector.take_struck()).unwrap_or_default()
    }

    pub fn record_reply(&self, reply: &Reply) {
        self.record(Event::Replied { reply: reply.clone(), injected: self.struck() });
    }

    pub fn record_failure(&self, error: ModelError, retry_in_ms: Option<u64>) {
        let ending = retry_in_ms.is_none().then(|| Outcome::Failed(Failure::Request(error.clone())));
        self.session.state.borrow_mut().unless_retried = ending;
        self.record(Event::RequestFailed(FailedRequest {
            error,
            partial: String::new(),
            injected: self.struck(),
            retry_in_ms,
        }));
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if self.run().is_some() && !self.session.has_told_the_agent() {
            self.session.state.borrow_mut().unless_retried = Some(Outcome::Stopped { partial: String::new() });
        }
        self.session.idle_since.set(Some(self.proxy.clock.now()));
        self.proxy.note(&self.session);
    }
}
