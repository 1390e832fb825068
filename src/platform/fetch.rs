//! Implements `Transport` over `fetch`, with the probes that tell why a fetch failed.

use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use gloo_net::http::{Method, RequestBuilder};
use js_sys::{Object, Reflect, Uint8Array};
use rebound_llm::server::diagnostics::{ConnectError, is_local, is_plain};
use rebound_llm::transport::{
    self, ANTHROPIC_VERSION, Headers, Request, Response, Transport, TransportError, join_url,
};
use rebound_proxy::room::LONGEST_WAIT;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use wasm_streams::ReadableStream;
use web_sys::{AbortController, PermissionState, PermissionStatus, RequestCache, RequestMode, Url};

use super::{describe, served, window};

/// The transport to one server. Dropping a response aborts its request.
pub struct Fetch {
    /// The URL that each request's path is added to, with no trailing slash.
    pub base: String,
}

struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Transport for Fetch {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        Box::pin(async move {
            let failed = |error: gloo_net::Error| TransportError(error.to_string());
            let guard = AbortOnDrop(AbortController::new().map_err(|error| TransportError(describe(error)))?);
            let (url, signal) = (join_url(&self.base, &request.path), guard.0.signal());
            // Ollama reads JSON whatever the content type, and leaving it unset spares each request a preflight.
            let method = match request.method {
                transport::Method::Get => Method::GET,
                transport::Method::Post => Method::POST,
                transport::Method::Delete => Method::DELETE,
            };
            let headers = checked(&for_a_browser(request.headers))?;
            // Frankfurter lets a browser keep a rate, which would then pass for fresh.
            let builder = RequestBuilder::new(&url).method(method).cache(RequestCache::NoStore);
            let builder = builder.headers(headers).abort_signal(Some(&signal));
            let built = match request.body {
                Some(body) => builder.body(body),
                None => builder.build(),
            };
            let response = built.map_err(failed)?.send().await.map_err(failed)?;
            let chunks = response.body().map(|body| ReadableStream::from_raw(body).into_stream());
            let body = stream::iter(chunks).flatten().map(move |chunk| {
                let _alive_with_the_body = &guard;
                chunk.map(|chunk| Uint8Array::new(&chunk).to_vec()).map_err(|error| TransportError(describe(error)))
            });
            let headers = response.headers().entries().collect();
            Ok(Response { status: response.status(), headers, body: body.boxed_local() })
        })
    }

    fn longest_queue(&self) -> Duration {
        if served::is_in_a_room() && self.base == window::origin() { LONGEST_WAIT } else { Duration::ZERO }
    }
}

/// Fits the headers of Anthropic's format to CORS. Anthropic wants one more from a browser. A server that needs no key
/// needs no version either, and Ollama's CORS list refuses it.
fn for_a_browser(mut headers: Headers) -> Headers {
    if headers.get(ANTHROPIC_VERSION.0).is_some() && headers.get("x-api-key").is_some() {
        headers.add("anthropic-dangerous-direct-browser-access", "true");
        return headers;
    }
    headers.iter().filter(|(name, _)| *name != ANTHROPIC_VERSION.0).collect()
}

/// Builds the headers with the browser's own type, whose errors can be caught.
fn checked(headers: &Headers) -> Result<gloo_net::http::Headers, TransportError> {
    let checked = web_sys::Headers::new().map_err(|error| TransportError(describe(error)))?;
    for (name, value) in headers.iter() {
        checked.append(name, value).map_err(|_| TransportError(format!("the header {name} is not valid")))?;
    }
    Ok(gloo_net::http::Headers::from_raw(checked))
}

impl Fetch {
    /// Says whether the base is a plain HTTP or HTTPS address.
    pub fn has_valid_base(&self) -> bool {
        is_plain(&self.base)
            && Url::new(&self.base).is_ok_and(|url| matches!(url.protocol().as_str(), "http:" | "https:"))
    }

    /// Says whether anything answers at all. This is needed because a request that CORS forbids fails just as one to a
    /// closed port does.
    pub async fn is_listening(&self, path: &str) -> bool {
        let Ok(guard) = AbortController::new().map(AbortOnDrop) else { return false };
        let probe = gloo_net::http::Request::get(&format!("{}{path}", self.base)).mode(RequestMode::NoCors);
        probe.cache(RequestCache::NoStore).abort_signal(Some(&guard.0.signal())).send().await.is_ok()
    }

    /// Works out why an ordinary request got no response.
    pub async fn diagnose(&self) -> ConnectError {
        let something_listens = self.is_listening("/api/version").await;
        let state = match permission("loopback-network").await {
            None => permission("local-network-access").await,
            known => known,
        };
        // A page that is itself on loopback needs no permission, whatever the browser reports.
        let is_denied = state == Some(PermissionState::Denied) && !is_local(&window::origin());
        ConnectError::behind_failed_fetch(&self.base, something_listens, is_denied)
    }
}

/// Reads the state of a permission, or gives `None` where the browser does not know the name.
async fn permission(name: &str) -> Option<PermissionState> {
    let descriptor = Object::new();
    Reflect::set(&descriptor, &"name".into(), &name.into()).ok()?;
    let query = web_sys::window()?.navigator().permissions().ok()?.query(&descriptor).ok()?;
    Some(JsFuture::from(query).await.ok()?.unchecked_into::<PermissionStatus>().state())
}
