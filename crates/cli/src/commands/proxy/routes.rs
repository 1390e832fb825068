//! This decides what each request gets: one of the page's routes, a recorded chat, or a plain pass to the upstream.

use std::rc::Rc;
use std::time::Duration;

use futures::{StreamExt, stream};
use http_body_util::{BodyExt, Limited};
use hyper::Method;
use hyper::body::{Bytes, Incoming};
use hyper::header::ORIGIN;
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
/// Agents use these too, but the proxy cannot read them.
const OTHER_CHATS: [&str; 4] = ["/api/generate", "/v1/completions", "/v1/messages", "/v1/responses"];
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
        let format = if path.starts_with("/api/") || path == "/" { WireFormat::Ollama } else { WireFormat::OpenAi };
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
        let body = if request.method == Method::POST && (path == "/api/chat" || path.ends_with("/chat/completions")) {
            let bytes = read(body).await?;
            if let Some(asked) =
                str::from_utf8(&bytes).ok().and_then(|text| ChatRequest::read(format, text, forward.secrets()))
            {
                return Ok(self.proxy.answer(asked.sent_by(&forward.identity()), &forward).await);
            }
            self.log.note_unread(path);
            bytes.into()
        } else {
            OTHER_CHATS.into_iter().filter(|other| *other == path).for_each(|path| self.log.note_unread(path));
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
