//! This decides what an agent's request to its model gets: a recorded chat, or a plain pass to the upstream.

use futures::future::LocalBoxFuture;
use hyper::Method;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_ENCODING, UPGRADE};
use hyper::http::request::Parts;
use rebound_llm::WireFormat;
use rebound_llm::transport::{Request, Response, Transport, TransportError};
use rebound_proxy::{ChatRequest, Proxy};

use super::forward::{self, Forward};
use super::{RouteResult, access_control, read_body};
use crate::http::HttpTransport;

/// A POST to a path with one of these in it asks no model for a reply. Any other may, and is reported if it goes unread.
const NOT_FOR_A_REPLY: [&str; 17] = [
    "count_tokens", "input_tokens", "tokenize", "embed", "rerank", "moderations", "/files", "/uploads", "/traces",
    "/conversations", "/api/show", "/api/pull", "/api/push", "/api/create", "/api/copy", "/api/blobs", "event_logging",
];

type Sent<'a> = LocalBoxFuture<'a, Result<Response, TransportError>>;

/// Whatever answers in the model's place behind the proxy.
pub trait Upstream {
    /// Sends a client's request with this body, and asks for a response that can be read.
    fn send<'a>(&'a self, request: &'a Parts, body: String) -> Sent<'a>;

    /// Sends a request that the proxy does not read.
    fn pass<'a>(&'a self, request: &'a Parts, body: reqwest::Body) -> Sent<'a> {
        Box::pin(async move {
            let whole =
                http_body_util::BodyExt::collect(body).await.map_err(|error| TransportError(error.to_string()))?;
            self.send(request, String::from_utf8_lossy(&whole.to_bytes()).into_owned()).await
        })
    }
}

impl Upstream for HttpTransport {
    fn send<'a>(&'a self, request: &'a Parts, body: String) -> Sent<'a> {
        Box::pin(async move { Forward::to(self, request).send_readable(body).await })
    }

    fn pass<'a>(&'a self, request: &'a Parts, body: reqwest::Body) -> Sent<'a> {
        Box::pin(async move { Forward::to(self, request).pass_through(body).await })
    }
}

/// The upstream as the proxy sees it, while it serves one request.
struct ForRequest<'a>(&'a dyn Upstream, &'a Parts);

impl Transport for ForRequest<'_> {
    fn send(&self, request: Request) -> Sent<'_> {
        self.0.send(self.1, request.body.unwrap_or_default())
    }
}

/// Answers one request. An agent gets a refusal in the wire format of the path that it asked for.
pub async fn answer(proxy: &Proxy, upstream: &dyn Upstream, request: &Parts, body: Incoming) -> Response {
    let answered = match access_control::is_local(&request.headers) {
        true => route(proxy, upstream, request, body).await,
        false => Err((403, "rebound proxy only serves this computer, and pages that are served from it".into())),
    };
    answered.unwrap_or_else(|(status, reason)| refusal(request, status, &reason))
}

/// Writes an error in the wire format of the path that a request asked for.
pub fn refusal(request: &Parts, status: u16, reason: &str) -> Response {
    let path = request.uri.path();
    let usual = if path.starts_with("/api/") || path == "/" { WireFormat::Ollama } else { WireFormat::OpenAi };
    chat_format(path).unwrap_or(usual).codec().write_error(status, reason)
}

async fn route(proxy: &Proxy, upstream: &dyn Upstream, request: &Parts, body: Incoming) -> RouteResult {
    let (path, is_post) = (request.uri.path(), request.method == Method::POST);
    let body = if let Some(format) = chat_format(path).filter(|_| is_post) {
        let bytes: Bytes = read_body(body).await?;
        let read = |text| ChatRequest::read(format, text, forward::secrets(request));
        if let Some(asked) = str::from_utf8(&bytes).ok().and_then(read) {
            return Ok(proxy.answer(asked.sent_by(&forward::identity(request)), &ForRequest(upstream, request)).await);
        }
        let is_compressed = request.headers.contains_key(CONTENT_ENCODING);
        proxy.note_unread(path, if is_compressed { "is compressed" } else { "was not understood" });
        bytes.into()
    } else if request.headers.get(UPGRADE).is_some_and(|it| it.as_bytes().eq_ignore_ascii_case(b"websocket")) {
        proxy.note("The agent asked for a WebSocket, which the proxy refuses. Have it use plain HTTP.".into());
        return Err((426, "rebound proxy does not pass WebSockets on. Use plain HTTP".into()));
    } else {
        if is_post && !NOT_FOR_A_REPLY.iter().any(|part| path.contains(part)) {
            proxy.note_unread(path, "was not understood");
        }
        reqwest::Body::wrap(body)
    };
    let passed = upstream.pass(request, body).await;
    passed.map_err(|cause| (502, format!("rebound proxy got no reply from its upstream: {cause}")))
}

/// Gives the format of the chat requests that go to this path, if any do. OpenAI's threads have messages of another kind.
fn chat_format(path: &str) -> Option<WireFormat> {
    WireFormat::of_path(path).filter(|_| !path.contains("/threads/"))
}
