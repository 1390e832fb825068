//! Streams a reply straight to the agent when no fault or defence can change it, and records it on the way.

use futures::{StreamExt, stream};
use rebound_core::trace::{Event, FailedRequest};
use rebound_llm::ModelErrorKind::{Garbled, Unreachable};
use rebound_llm::transport::{Response, Transport, TransportError};
use rebound_llm::wire::errors::from_response;
use rebound_llm::{ModelError, Reply};

use crate::exchange::{Exchange, MAX_REPLY_MB};

impl Exchange {
    /// Sends the request upstream once, and gives the response as it comes.
    pub async fn pass_through(self, upstream: &dyn Transport) -> Response {
        let is_changed = !self.session.state.borrow().replaced.is_empty();
        let changed =
            is_changed.then(|| self.request.codec().write_request(&self.request.model, &self.first_prompt()?).body);
        let request = self.with_key(changed.flatten().unwrap_or_else(|| self.first_text().into()));
        let sent = async {
            let mut response = upstream.send(request).await?;
            // A client may ask again without reading a refusal, so that is recorded before it is passed on.
            if response.status != 200 {
                let body = response.bytes(MAX_REPLY_MB).await?;
                let error =
                    from_response(response.status, &self.request.keys.out_of_refusal(&String::from_utf8_lossy(&body)));
                self.record(Err(ModelError { retry_after_s: response.retry_after_s(self.clock.now()), ..error }));
                response = Response::of_bytes(response.status, response.headers, body);
            }
            Ok(response)
        };
        match sent.await {
            Ok(response) if response.status == 200 => self.recorded(response),
            Ok(refusal) => refusal,
            Err(cause) => {
                self.record(Err(ModelError::new(Unreachable, &cause)));
                self.bad_gateway(&cause)
            }
        }
    }

    /// Passes each chunk on at once, and records the outcome when the body is whole.
    fn recorded(self, response: Response) -> Response {
        let length = response.headers.get("content-length").and_then(|length| length.parse::<usize>().ok());
        let (mut exchange, mut heard) = (Some(self), Vec::new());
        let listen = move |chunk: Option<Result<Vec<u8>, TransportError>>| {
            let bytes = chunk.as_ref().and_then(|chunk| chunk.as_deref().ok());
            heard.extend(bytes.filter(|_| exchange.is_some()).unwrap_or_default());
            let is_over = bytes.is_none() || Some(heard.len()) == length;
            let too_long = || format!("the reply is over {MAX_REPLY_MB} MB, and was passed on unread");
            let outcome = exchange.as_ref().and_then(|exchange| match heard.len() > MAX_REPLY_MB << 20 {
                true => Some(Err(ModelError::new(Garbled, too_long()))),
                false if is_over || may_be_whole(&heard) => {
                    Some(exchange.request.read_reply(&heard)).filter(|it| is_over || it.is_ok())
                }
                false => None,
            });
            if let Some(outcome) = outcome
                && let Some(exchange) = exchange.take()
            {
                if outcome.is_ok() {
                    exchange.remember(&heard, true);
                }
                exchange.record(outcome);
            }
            std::future::ready(chunk)
        };
        let body = response.body.map(Some).chain(stream::iter([None])).filter_map(listen).boxed_local();
        Response { body, ..response }
    }

    fn record(&self, outcome: Result<Reply, ModelError>) {
        match outcome {
            Ok(reply) => {
                self.session.journal.record(Event::replied(reply.clone()));
                self.session.deliver(&reply);
            }
            Err(error) => {
                self.fail(error.clone());
                let failed = FailedRequest { error, partial: String::new(), injected: Vec::new(), retry_in_ms: None };
                self.session.journal.record(Event::RequestFailed(failed));
            }
        }
    }
}

/// Whether a stream may be whole after these bytes. A client may ask again before the connection says so.
fn may_be_whole(heard: &[u8]) -> bool {
    const SIGNS: [&str; 6] =
        ["[DONE]", "\"done\":true", "\"done\": true", "message_stop", "response.completed", "response.incomplete"];
    let last_line = || heard.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    heard.ends_with(b"\n") && SIGNS.iter().any(|sign| String::from_utf8_lossy(last_line()).contains(sign))
}
