//! This decides what each request gets: one of the page's routes, a recorded chat, or a plain pass to the upstream.

use std::rc::Rc;
use std::time::Duration;

use futures::{StreamExt, stream};
use http_body_util::{BodyExt, Limited};
use hyper::Method;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_ENCODING, ORIGIN, UPGRADE};
use hyper::http::request::Parts;
use rebound_base::json_error::describe_json_error;
use rebound_base::versioned::compact;
use rebound_llm::WireFormat;
use rebound_llm::transport::Response;
use rebound_proxy::control_api::Poll;
use rebound_proxy::{ChatRequest, Proxy, control_api};
use tokio::sync::watch::Receiver;

use super::access_control::{self, AccessControl};
use super::forward::{Forward, Outgoing, outgoing};
use super::log::Log;
use crate::http::HttpTransport;

/// This limits a body that the proxy reads. The others stream through, at any size.
const MAX_BODY_MB: usize = 32;
/// A page's poll is held this long when nothing happens.
const MAX_POLL_WAIT: Duration = Duration::from_secs(20);
/// A POST to a path with one of these in it asks no model for a reply. Any other may, and is reported if it goes unread.
const NOT_FOR_A_REPLY: [&str; 17] = [
    "count_tokens", "input_tokens", "tokenize", "embed", "rerank", "moderations", "/files", "/uploads", "/traces",
    "/conversations", "/api/show", "/api/pull", "/api/push", "/api/create", "/api/copy", "/api/blobs", "event_logging",
];
const NO_PAGE: &str =
    "Start rebound proxy with --ui dist/rebound.html, or paste this address on the page, under Tools.";

/// Holds all that is needed to answer a request. Every connection shares it.
pub struct Routes {
    /// This records, breaks and defends the chat requests.
    pub proxy: Rc<Proxy>,
    /// Every request of an agent's goes on to this model server.
    pub upstream: HttpTransport,
    /// This checks the token on the page's routes.
    pub access: AccessControl,
    /// This prints the runs, and counts them for the summary.
    pub log: Log,
    /// This is the one-file build of the page, if `--ui` gave one.
    pub page: Option<Vec<u8>>,
    /// This wakes a page's poll when the proxy has something new.
    pub changed: Receiver<()>,
}

impl Routes {
    /// Answers one request. An agent gets a refusal in the wire format of the path that it asked for.
    pub async fn answer(&self, request: hyper::Request<Incoming>) -> Outgoing {
        let (request, body) = request.into_parts();
        let path = request.uri.path();
        let usual = if path.starts_with("/api/") || path == "/" { WireFormat::Ollama } else { WireFormat::OpenAi };
        let format = chat_format(path).unwrap_or(usual);
        let answered = if !access_control::is_local(&request.headers) {
            Err((403, "rebound proxy only serves this computer, and pages that are served from it".into()))
        } else if path.starts_with(control_api::ROOT) {
            let answered = self.for_the_page(&request, body).await;
            Ok(with_cors(&request, answered.unwrap_or_else(|(status, reason)| Response::whole(status, reason))))
        } else {
            self.for_the_agent(&request, body, format).await
        };
        outgoing(answered.unwrap_or_else(|(status, reason)| format.codec().write_error(status, &reason)))
    }

    async fn for_the_agent(&self, request: &Parts, body: Incoming, format: WireFormat) -> RouteResult {
        let (forward, path) = (Forward { upstream: &self.upstream, request }, request.uri.path());
        let is_post = request.method == Method::POST;
        let body = if is_post && chat_format(path).is_some() {
            let bytes = read(body).await?;
            if let Some(asked) =
                str::from_utf8(&bytes).ok().and_then(|text| ChatRequest::read(format, text, forward.secrets()))
            {
                return Ok(self.proxy.answer(asked.sent_by(&forward.identity()), &forward).await);
            }
            let is_compressed = request.headers.contains_key(CONTENT_ENCODING);
            self.proxy.note_unread(path, if is_compressed { "is compressed" } else { "was not understood" });
            bytes.into()
        } else if request.headers.get(UPGRADE).is_some_and(|it| it.as_bytes().eq_ignore_ascii_case(b"websocket")) {
            self.proxy.note("The agent asked for a WebSocket, which the proxy refuses. Have it use plain HTTP.".into());
            return Err((426, "rebound proxy does not pass WebSockets on. Use plain HTTP".into()));
        } else {
            if is_post && !NOT_FOR_A_REPLY.iter().any(|part| path.contains(part)) {
                self.proxy.note_unread(path, "was not understood");
            }
            reqwest::Body::wrap(body)
        };
        let passed = forward.pass_through(body).await;
        passed.map_err(|cause| (502, format!("rebound proxy got no reply from its upstream: {cause}")))
    }

    async fn for_the_page(&self, request: &Parts, body: Incoming) -> RouteResult {
        let unreadable = |error| (400, describe_json_error(&error));
        match request.uri.path() {
            _ if request.method == Method::OPTIONS => Ok(Response::whole(200, "")),
            control_api::ROOT => {
                let body = stream::iter([Ok(self.page.clone().ok_or((404, NO_PAGE.into()))?)]).boxed_local();
                let headers =
                    [("Content-Type", "text/html; charset=utf-8"), ("X-Frame-Options", "DENY")].into_iter().collect();
                Ok(Response { status: 200, headers, body })
            }
            _ if !self.access.has_token(&request.headers) => {
                Err((403, "it needs the token in the address that it printed".into()))
            }
            control_api::UPDATES => {
                let (poll, mut changed): (Poll, _) =
                    (serde_json::from_slice(&read(body).await?).map_err(unreadable)?, self.changed.clone());
                tokio::time::timeout(MAX_POLL_WAIT, changed.wait_for(|()| self.proxy.revision() != poll.revision))
                    .await
                    .ok();
                Ok(Response::whole(200, compact(&self.proxy.news(poll))))
            }
            control_api::FAULTS => {
                let staged = serde_json::from_slice(&read(body).await?).map_err(unreadable)?;
                self.proxy.set_faults(staged).map(|()| Response::whole(200, "{}")).map_err(|cause| (400, cause))
            }
            _ => Err((404, "it has no such route".into())),
        }
    }
}

/// Gives the format of the chat requests that go to this path, if any do. OpenAI's threads have messages of another kind.
fn chat_format(path: &str) -> Option<WireFormat> {
    WireFormat::of_path(path).filter(|_| !path.contains("/threads/"))
}

/// A route gives a response, or the status and reason with which to refuse the request.
type RouteResult = Result<Response, (u16, String)>;

/// Reads the request's body, or gives the status and reason with which to refuse it.
async fn read(body: Incoming) -> Result<Bytes, (u16, String)> {
    let too_large = |_| (413, format!("rebound proxy reads a request of up to {MAX_BODY_MB} MB"));
    Ok(Limited::new(body, MAX_BODY_MB << 20).collect().await.map_err(too_large)?.to_bytes())
}

/// Lets the page that asked read the response. Its origin has already been seen to be on this computer, as that of a
/// page from `trunk serve` is.
fn with_cors(request: &Parts, mut response: Response) -> Response {
    if let Some(origin) = request.headers.get(ORIGIN).and_then(|origin| origin.to_str().ok()) {
        response.headers.add("Access-Control-Allow-Origin", origin);
        response.headers.add("Access-Control-Allow-Headers", "Authorization");
        response.headers.add("Access-Control-Max-Age", "600");
    }
    response
}
