//! Keeps each whole response of the upstream, so that the one which stands can go to the agent exactly as it came.

use std::cell::RefCell;

use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use rebound_llm::transport::{Headers, IdleTimeout, Request, Response, Transport, TransportError};
use rebound_llm::wire::as_stream;

use crate::exchange::{Exchange, MAX_REPLY_MB};

/// The way to the upstream for a request that the loop handles. The loop reads each response with the agent's keys hidden.
pub struct BufferedUpstream<'a> {
    /// The upstream itself, with a limit on its silence.
    pub inner: IdleTimeout<'a>,
    /// The agent's request that is being answered.
    pub exchange: &'a Exchange,
    /// What came of each request so far.
    pub responses: RefCell<Responses>,
}

/// What came of each request to the upstream, in order.
pub type Responses = Vec<Result<WholeResponse, TransportError>>;

/// A response as it came.
pub struct WholeResponse {
    /// The HTTP status.
    pub status: u16,
    /// The upstream's headers.
    pub headers: Headers,
    /// The whole body, with any key still in it.
    pub body: Vec<u8>,
}

impl Transport for BufferedUpstream<'_> {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        Box::pin(async move {
            let (keys, request) =
                (&self.exchange.request.keys, self.exchange.with_key(request.body.unwrap_or_default()));
            let note = |cause: &TransportError| self.responses.borrow_mut().push(Err(cause.clone()));
            let mut response = self.inner.send(request).await.inspect_err(note)?;
            let (status, headers) = (response.status, response.headers.clone());
            let body = match response.bytes(MAX_REPLY_MB).await.inspect_err(note) {
                Err(cause) if status == 200 => {
                    return Ok(Response::streaming(stream::iter([Err(cause)]).boxed_local()));
                }
                body => body?,
            };
            let text = String::from_utf8_lossy(&body);
            response.body =
                as_stream(&if status == 200 { keys.out_of_message(&text) } else { keys.out_of_refusal(&text) });
            self.responses.borrow_mut().push(Ok(WholeResponse { status, headers, body }));
            Ok(response)
        })
    }

    fn redact(&self, text: &str) -> String {
        self.exchange.request.keys.out_of_message(text)
    }
}

impl WholeResponse {
    /// Gives it as the response to the agent.
    pub fn into_response(self) -> Response {
        Response::of_bytes(self.status, self.headers, self.body)
    }

    /// Gives the first few lines of the body, or else half of its bytes, and then breaks the connection or leaves it open.
    pub fn broken(self, hangs: bool) -> Response {
        const LINES: usize = 4;
        let half = self.body.get(..self.body.len() / 2).unwrap_or_default();
        let lines = half.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let opening = Some(lines.take(LINES).collect::<Vec<_>>().concat()).filter(|lines| !lines.is_empty());
        let cut = Err(TransportError("cut".into()));
        let end = if hangs { stream::pending().boxed_local() } else { stream::iter([cut]).boxed_local() };
        let body = stream::iter([Ok(opening.unwrap_or_else(|| half.to_vec()))]).chain(end).boxed_local();
        Response { status: self.status, headers: self.headers, body }
    }
}
