//! This sends the relay's requests to a Streamable HTTP server, in the session and with the credentials of one client.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures::future::LocalBoxFuture;
use hyper::HeaderMap;
use hyper::header::{HeaderName, HeaderValue};
use rebound_base::time::Clock;
use rebound_core::tools::mcp::ResumableStream;
use rebound_core::tools::mcp::protocol::{self, LIST_CHANGED};
use rebound_llm::transport::{Headers, Response};
use rebound_proxy::relay::json_rpc::{self, Envelope};
use rebound_proxy::relay::{LinkError, ServerLink, ServerRequest};
use reqwest::RequestBuilder;

use crate::clock::SystemClock;
use crate::http::{HttpTransport, into_response, transport_error};

/// Only the stateless era has this header.
const METHOD_HEADER: &str = "mcp-method";

static LAST_ID: AtomicU64 = AtomicU64::new(0);

/// The way to the server for one request of a client's.
pub struct HttpLink {
    /// Its base is the server's whole address.
    pub server: Rc<HttpTransport>,
    /// These are the client's own headers.
    pub headers: HeaderMap,
    /// This takes whatever the server sends before its response, such as progress or a question.
    pub pass_to_client: Box<dyn Fn(String)>,
    /// This is set when the server announces a change to its tools.
    pub list_changed: Rc<Cell<bool>>,
    /// These are the status and headers of the server's last response, with the body if that was a refusal.
    pub last: RefCell<Option<(u16, Headers, String)>>,
}

/// Holds the request that cancels a call, and sends it when it is dropped. With sessions, hanging up does not cancel.
struct CancelOnDrop(Option<RequestBuilder>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.take().map(|request| tokio::task::spawn_local(request.timeout(Duration::from_secs(10)).send()));
    }
}

impl HttpLink {
    fn post(&self, headers: HeaderMap, body: String) -> RequestBuilder {
        self.server.client.post(&self.server.base).headers(headers).body(body)
    }

    /// Gives the client's headers, with those that repeat a request's content made to fit this one.
    fn headers_for(&self, request: &ServerRequest) -> HeaderMap {
        let repeats_content =
            |name: &str| name == METHOD_HEADER || name == "mcp-name" || name.starts_with("mcp-param-");
        let kept = self.headers.iter().filter(|(name, _)| !repeats_content(name.as_str()));
        let mut headers: HeaderMap = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
        if self.headers.contains_key(METHOD_HEADER) {
            let own = request.headers.iter().cloned().chain([(METHOD_HEADER.into(), request.method.clone())]);
            headers.extend(
                own.filter_map(|(name, value)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok())),
            );
        }
        headers
    }

    async fn read(&self, response: Response, id: &str) -> Result<String, LinkError> {
        let (status, headers) = (response.status, response.headers.clone());
        let retry_after_s = response.retry_after_s(SystemClock.now());
        self.last.replace(Some((status, headers.clone(), String::new())));
        if status == 200 && headers.get("content-type").is_some_and(|kind| kind.starts_with("text/event-stream")) {
            return self.read_stream(response, id).await;
        }
        let body = response.text().await.map_err(|_| LinkError::Broken)?;
        if status == 200 {
            return Ok(body);
        }
        self.last.replace(Some((status, headers, body)));
        Err(LinkError::Status { status, retry_after_s })
    }

    /// Reads events until the response comes, and passes the others on.
    async fn read_stream(&self, response: Response, id: &str) -> Result<String, LinkError> {
        let resume = async |last_id: &str| {
            let request = self.server.client.get(&self.server.base).headers(self.headers.clone());
            request.header("Last-Event-ID", last_id).send().await.ok().map(into_response)
        };
        let mut stream = ResumableStream::new(response, &SystemClock);
        while let Some(data) = stream.next(&resume).await {
            let Some(message) = Envelope::read(&data) else { continue };
            if message.method.is_none() && message.id_text() == id {
                return Ok(data);
            }
            self.list_changed.update(|before| before || message.is(LIST_CHANGED));
            (self.pass_to_client)(data);
        }
        Err(LinkError::Broken)
    }
}

impl ServerLink for HttpLink {
    fn send(&self, request: ServerRequest) -> LocalBoxFuture<'_, Result<String, LinkError>> {
        Box::pin(async move {
            let name = format!("rebound-{}", LAST_ID.fetch_add(1, Ordering::Relaxed));
            let (id, has_sessions) = (format!("\"{name}\""), !self.headers.contains_key(METHOD_HEADER));
            let mut cancel = CancelOnDrop(
                has_sessions.then(|| self.post(self.headers.clone(), protocol::cancellation(name).to_string())),
            );
            self.last.take();
            let outcome = match self
                .post(self.headers_for(&request), json_rpc::request(&id, &request.method, &request.params))
                .send()
                .await
            {
                Ok(response) => self.read(into_response(response), &id).await,
                Err(error) if error.is_connect() => Err(LinkError::NotSent(transport_error(error).0)),
                Err(_) => Err(LinkError::Broken),
            };
            cancel.0.take_if(|_| outcome != Err(LinkError::Broken));
            outcome
        })
    }

    /// The server is not the relay's to end, so its client only sees the connection break.
    fn kill(&self) {}
}
