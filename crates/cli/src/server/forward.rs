//! This carries a client's request to the one upstream, and a response back.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::LocalBoxStream;
use http_body_util::StreamBody;
use hyper::body::{Bytes, Frame};
use hyper::header::{ACCEPT_ENCODING, CONTENT_LENGTH, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{HeaderMap, StatusCode};
use percent_encoding::percent_decode_str;
use rebound_llm::transport::{Response, TransportError, join_url};
use reqwest::Client;

use crate::http::{HttpTransport, into_response, transport_error};

/// Streams a response to the proxy's client.
pub type Outgoing = hyper::Response<StreamBody<LocalBoxStream<'static, Result<Frame<Bytes>, TransportError>>>>;

/// Tells whether a header is about one connection and not about the message, so that it is not passed on.
fn is_hop_by_hop(name: &str) -> bool {
    matches!(name, "connection" | "expect" | "host" | "keep-alive" | "te" | "trailer" | "transfer-encoding" | "upgrade")
        || name.starts_with("proxy-")
}

/// Forwards one request of a client's, with its method and headers.
pub struct Forward<'a> {
    /// This sends it.
    pub client: &'a Client,
    /// It goes to this address.
    pub url: String,
    /// This is the request as it came, without its body.
    pub request: &'a Parts,
}

impl<'a> Forward<'a> {
    /// Forwards a request to a server. Only the path and the query of its address are the client's to choose.
    pub fn to(upstream: &'a HttpTransport, request: &'a Parts) -> Self {
        let path = request.uri.path_and_query().map_or("", |path| path.as_str());
        let url = join_url(&upstream.base, &format!("/{}", path.strip_prefix('/').unwrap_or(path)));
        Self { client: &upstream.client, url, request }
    }

    async fn send(&self, headers: HeaderMap, body: reqwest::Body) -> Result<Response, TransportError> {
        let request = self.client.request(self.request.method.clone(), &self.url).headers(headers).body(body);
        Ok(into_response(request.send().await.map_err(transport_error)?))
    }

    /// Sends the request with a body that is left as it is.
    pub async fn pass_through(&self, body: reqwest::Body) -> Result<Response, TransportError> {
        self.send(end_to_end_headers(self.request), body).await
    }

    /// Sends the request with a body that may have changed in length, and whose response must not be compressed.
    pub async fn send_readable(&self, body: String) -> Result<Response, TransportError> {
        self.send(headers_for_reading(self.request), body.into()).await
    }
}

fn end_to_end_headers(request: &Parts) -> HeaderMap {
    let kept = request.headers.iter().filter(|(name, _)| !is_hop_by_hop(name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Gives a client's headers for a request with another body, whose response must not be compressed.
pub fn headers_for_reading(request: &Parts) -> HeaderMap {
    let mut headers = end_to_end_headers(request);
    headers.remove(CONTENT_LENGTH);
    headers.remove(ACCEPT_ENCODING);
    headers
}

/// Lists the headers that say who is asking, whether or not they are secret.
pub fn identity(request: &Parts) -> Vec<String> {
    const IDENTIFYING: [&str; 7] = ["account", "auth", "cookie", "organization", "project", "tenant", "user"];
    let tells = |name: &str| name != "user-agent" && IDENTIFYING.iter().any(|word| name.contains(word));
    let headers = request.headers.iter().filter(|(name, _)| tells(name.as_str()));
    let mut identity: Vec<String> = headers.map(|(name, value)| format!("{name}: {value:?}")).collect();
    identity.sort();
    identity
}

/// Lists the keys that the request carries, in its headers or its query.
pub fn secrets(request: &Parts) -> Vec<String> {
    let holds_a_key = |name: &str| {
        let endings = ["authorization", "key", "token", "secret", "password", "signature"];
        let name = name.to_ascii_lowercase();
        name == "sig" || (endings.iter().any(|ending| name.ends_with(ending)) && !name.contains("idempotency"))
    };
    let headers = request.headers.iter().filter(|(name, _)| holds_a_key(name.as_str()));
    let in_headers = headers.filter_map(|(_, value)| Some(value.to_str().ok()?.rsplit(' ').next()?.to_owned()));
    let parameters = request.uri.query().unwrap_or_default().split('&').filter_map(|it| it.split_once('='));
    // An upstream may quote a parameter as it was sent, or decoded.
    let spellings = |(_, value): (&str, &str)| [value.into(), percent_decode_str(value).decode_utf8_lossy().into()];
    in_headers.chain(parameters.filter(|(name, _)| holds_a_key(name)).flat_map(spellings)).collect()
}

/// Turns the core's response into one for the client. An error in its body cuts the connection.
pub fn outgoing(Response { status, headers, body }: Response) -> Outgoing {
    let frame = |chunk: Result<Vec<u8>, TransportError>| async {
        if chunk.is_err() {
            // An error closes the connection at once, and what came before it must get out first.
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        chunk.map(|bytes| Frame::data(bytes.into()))
    };
    let mut response = Outgoing::new(StreamBody::new(body.then(frame).boxed_local()));
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    let valid = headers
        .iter()
        .filter_map(|(name, value)| Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?)));
    response.headers_mut().extend(valid.filter(|(name, _)| !is_hop_by_hop(name.as_str())));
    response
}
