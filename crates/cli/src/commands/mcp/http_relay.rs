//! This serves the clients of a Streamable HTTP server, on loopback.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::net::SocketAddr;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Result, ensure};
use futures::channel::mpsc;
use futures::future::{AbortHandle, abortable, ready};
use futures::{FutureExt, StreamExt, stream};
use hyper::Method;
use hyper::body::Incoming;
use hyper::http::request::Parts;
use rebound_core::tools::mcp::protocol;
use rebound_llm::server::diagnostics::without_query;
use rebound_llm::transport::{Headers, Response, TransportError};
use rebound_proxy::relay::json_rpc::{self, Envelope};
use rebound_proxy::relay::{Answer, ClientRequest, Relay};
use reqwest::Url;
use tokio::sync::OnceCell;

use super::backend::{Backend, Confirmation};
use super::http_link::HttpLink;
use crate::http::{HttpTransport, names_port};
use crate::mcp::run_link::RelaySettings;
use crate::mcp::write_files::hash;
use crate::server::forward::{self, Forward};
use crate::server::{RouteResult, access_control, read_body};
use crate::{processes, server, terminal};

struct HttpRelay {
    /// Its base is the server's whole address.
    server: Rc<HttpTransport>,
    url: Url,
    settings: RelaySettings,
    own: Option<Rc<Relay>>,
    list_changed: Rc<Cell<bool>>,
    /// The requests that are under way, by their client and id.
    open: RefCell<HashMap<String, AbortHandle>>,
}

/// One thing for the client, while its request is being answered.
enum Output {
    /// The server has sent this before its response.
    Message(String),
    End(Answer, Confirmation),
}

/// Takes a request off the open ones, when it is dropped.
struct OpenRequest(Rc<HttpRelay>, String);

impl Drop for OpenRequest {
    fn drop(&mut self) {
        self.0.open.borrow_mut().remove(&self.1);
    }
}

/// Serves until Ctrl-C or SIGTERM.
pub async fn serve(address: String, port: u16, settings: RelaySettings, own: Option<Rc<Relay>>) -> Result<ExitCode> {
    let (client, url) = (HttpTransport::new(without_query(&address).into())?.client, Url::parse(&address)?);
    let listener = server::listen(port).await?;
    let here = listener.local_addr()?;
    ensure!(!names_port(&address, here.port()), "--url names rebound mcp itself. Give it the server's address.");
    terminal::print([format!("Listening on http://{here}/mcp in front of {}.", without_query(&address))])?;
    let (server, (list_changed, open)) = (Rc::new(HttpTransport { base: address, client }), Default::default());
    let relay = Rc::new(HttpRelay { server, url, settings, own, list_changed, open });
    let connect = |peer| {
        let (relay, backend) = (relay.clone(), OnceCell::new());
        async move |request: Parts, body| {
            if !access_control::is_local(&request.headers) {
                return Response::whole(
                    403,
                    "rebound mcp only serves this computer, and pages that are served from it",
                );
            }
            let backend = backend.get_or_init(|| relay.backend_for(peer)).await;
            relay
                .route(backend.as_ref(), &request, body)
                .await
                .unwrap_or_else(|(status, reason)| Response::whole(status, reason))
        }
    };
    tokio::select! {
        () = server::serve(listener, connect) => {}
        told = processes::stop_signal() => told?,
    }
    Ok(ExitCode::SUCCESS)
}

impl HttpRelay {
    /// Chooses who answers a connection. Only a client that a run has started meets that run's faults.
    async fn backend_for(&self, peer: SocketAddr) -> Option<Rc<Backend>> {
        Backend::choose(|| processes::owner_of(peer), &self.settings, self.own.clone()).await.map(Rc::new)
    }

    async fn route(self: &Rc<Self>, backend: Option<&Rc<Backend>>, request: &Parts, body: Incoming) -> RouteResult {
        let is_endpoint =
            ["", "/mcp", self.url.path().trim_end_matches('/')].contains(&request.uri.path().trim_end_matches('/'));
        let body = match backend.filter(|_| is_endpoint && request.method == Method::POST) {
            None => reqwest::Body::wrap(body),
            Some(backend) => {
                let bytes = read_body(body).await?;
                if let Some(response) = self.intercept(backend, request, &String::from_utf8_lossy(&bytes)).await {
                    return Ok(access_control::with_cors(request, response));
                }
                bytes.into()
            }
        };
        // Any other path, such as that of the server's sign-in, keeps its place on the same host.
        let mut url = self.url.clone();
        if !is_endpoint {
            url.set_path(request.uri.path());
        }
        if !is_endpoint || request.uri.query().is_some() {
            url.set_query(request.uri.query());
        }
        let passed = Forward { client: &self.server.client, url: url.into(), request }.pass_through(body).await;
        passed.map_err(|cause| (502, format!("rebound mcp got no reply from its server: {cause}")))
    }

    /// Answers a message that is the relay's business, or gives `None` for one that is to pass.
    async fn intercept(self: &Rc<Self>, backend: &Rc<Backend>, request: &Parts, text: &str) -> Option<Response> {
        if let Some(refusal) = json_rpc::refusal_of_hidden_call(text) {
            return Some(Response::typed(400, "application/json", refusal));
        }
        let credentials = hash(&format!("{:?}", [forward::identity(request), forward::secrets(request)]));
        let key = |id: &str| format!("{credentials} {:?} {id}", request.headers.get("mcp-session-id"));
        let message = Envelope::read(text)?;
        if let Some(cancelled) = message.cancelled_id().and_then(|id| self.open.borrow_mut().remove(&key(&id))) {
            cancelled.abort();
            return Some(Response::whole(202, ""));
        }
        let id = message.is_about_tools().then(|| message.id_text())?;
        let asked = ClientRequest { text: text.into(), credentials, has_list_changed: self.list_changed.take() };
        Some(self.answer(backend.clone(), request, asked, id, key(id)).await)
    }

    /// Answers in plain JSON, or as a stream of events if anything comes before the response. Dropping either gives up.
    async fn answer(
        self: &Rc<Self>,
        backend: Rc<Backend>,
        request: &Parts,
        asked: ClientRequest,
        id: &str,
        key: String,
    ) -> Response {
        let (sender, receiver) = mpsc::unbounded();
        let passing = sender.clone();
        let link = Rc::new(HttpLink {
            server: self.server.clone(),
            headers: forward::headers_for_reading(request),
            pass_to_client: Box::new(move |message| drop(passing.unbounded_send(Output::Message(message)))),
            list_changed: self.list_changed.clone(),
            last: RefCell::default(),
        });
        let used = link.clone();
        let (answering, handle) = abortable(async move { backend.answer(&asked, used).await });
        self.open.borrow_mut().insert(key.clone(), handle);
        let open = OpenRequest(self.clone(), key);
        let work = answering.map(move |answered| {
            drop(open);
            if let Ok((answer, confirmation)) = answered {
                let changed = answer.has_list_changed.then(|| Output::Message(protocol::list_changed().to_string()));
                changed
                    .into_iter()
                    .chain([Output::End(answer, confirmation)])
                    .for_each(|it| drop(sender.unbounded_send(it)));
            }
            sender.close_channel();
            None
        });
        let mut outputs = stream::select(receiver.map(Some), work.into_stream()).filter_map(ready).boxed_local();
        let (first, last) = (outputs.next().await, link.last.borrow().clone());
        let headers = |media_type: &str| -> Headers {
            let kept = last
                .iter()
                .flat_map(|(_, headers, _)| headers.iter())
                .filter(|(name, _)| !name.starts_with("content-"));
            kept.chain([("Content-Type", media_type)]).collect()
        };
        match (first, &last) {
            (Some(Output::End(Answer { response: None, .. }, _)), Some((status, _, body))) if *status != 200 => {
                let body = if json_rpc::field(body, "jsonrpc").is_some() {
                    json_rpc::with_field(body, "id", id)
                } else {
                    body.clone()
                };
                Response::of_bytes(*status, headers("application/json"), body.into_bytes())
            }
            (Some(end @ Output::End(..)), _) => Response {
                status: 200,
                headers: headers("application/json"),
                body: stream::iter([bytes(end, str::to_owned)]).boxed_local(),
            },
            (first, _) => {
                let event = |text: &str| format!("event: message\ndata: {}\n\n", text.replace(['\r', '\n'], " "));
                let body = stream::iter(first).chain(outputs).map(move |output| bytes(output, event)).boxed_local();
                Response { status: 200, headers: headers("text/event-stream"), body }
            }
        }
    }
}

/// Gives the bytes of one output. With no response, it gives the error that cuts the connection.
fn bytes(output: Output, frame: fn(&str) -> String) -> Result<Vec<u8>, TransportError> {
    let text = match output {
        Output::Message(text) => text,
        Output::End(answer, confirmation) => {
            let response = answer.response.ok_or_else(|| TransportError("the server has ended".into()))?;
            // This runs once the connection's task has written the bytes.
            tokio::task::spawn_local(async move { confirmation.give() });
            response
        }
    };
    Ok(frame(&text).into_bytes())
}
