//! This decides who may use the proxy. Any page in the user's browser can send requests to loopback, and recordings are
//! private.

use anyhow::{Result, anyhow};
use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, HOST, HeaderValue, ORIGIN};
use hyper::http::request::Parts;
use rebound_llm::transport::Response;
use reqwest::Url;
use subtle::ConstantTimeEq;

use crate::http::is_loopback;

/// The names by which a container knows the computer that it runs on. Nobody can register them.
const CONTAINER_HOSTS: [&str; 2] = ["host.docker.internal", "host.containers.internal"];
/// The schemes of desktop programs that are built on a browser. No web page can have such an origin.
const APP_SCHEMES: [&str; 4] = ["app", "tauri", "vscode-file", "vscode-webview"];

/// Guards the routes through which a page watches and steers the proxy.
pub struct AccessControl {
    /// A page must send this secret, which it gets from the address that the proxy prints.
    pub token: String,
}

impl AccessControl {
    /// Makes a random token of 128 bits.
    pub fn new() -> Result<Self> {
        let half = || getrandom::u64().map_err(|error| anyhow!("No token can be made: {error}."));
        Ok(Self { token: format!("{:016x}{:016x}", half()?, half()?) })
    }

    /// Tells whether a request carries the token. The comparison takes constant time, so it gives no part of it away.
    pub fn has_token(&self, headers: &HeaderMap) -> bool {
        let expected = format!("Bearer {}", self.token);
        headers.get(AUTHORIZATION).is_some_and(|given| given.as_bytes().ct_eq(expected.as_bytes()).into())
    }
}

/// Tells whether a request names only this computer. `Host` tells of a foreign name that was pointed at loopback, and
/// `Origin` of a foreign page.
pub fn is_local(headers: &HeaderMap) -> bool {
    let is_here = |url: &Url| {
        let host = url.host_str().unwrap_or_default();
        is_loopback(url)
            || host.ends_with(".localhost")
            || CONTAINER_HOSTS.contains(&host)
            || APP_SCHEMES.contains(&url.scheme())
    };
    let names_loopback = |scheme: &str, value: &HeaderValue| {
        let url = value.to_str().ok().and_then(|value| Url::parse(&format!("{scheme}{value}")).ok());
        url.is_some_and(|url| is_here(&url) && url.username().is_empty())
    };
    headers.contains_key(HOST)
        && headers.get_all(HOST).iter().all(|host| names_loopback("http://", host))
        && headers.get_all(ORIGIN).iter().all(|origin| names_loopback("", origin))
}

/// Lets the page that asked read the response, unless that says so itself. The page's origin must already have been seen to
/// be on this computer, as that of a page from `trunk serve` is.
pub fn with_cors(request: &Parts, mut response: Response) -> Response {
    let origin = request.headers.get(ORIGIN).and_then(|origin| origin.to_str().ok());
    if let Some(origin) = origin.filter(|_| response.headers.get("Access-Control-Allow-Origin").is_none()) {
        response.headers.add("Access-Control-Allow-Origin", origin);
        response.headers.add("Access-Control-Allow-Headers", "Authorization");
        response.headers.add("Access-Control-Max-Age", "600");
    }
    response
}
