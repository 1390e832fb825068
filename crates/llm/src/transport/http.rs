//! Defines the seam between Rebound and any HTTP service: a request goes in, and a status, headers and bytes come out.

use std::time::{Duration, UNIX_EPOCH};

use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use rebound_base::time::Timestamp;

use super::Headers;

/// The way to one HTTP service. Dropping the future or the body cancels the request.
pub trait Transport {
    /// Sends a request, and gives the response as soon as its headers have come.
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>>;

    /// Hides in `text` any key that this transport sends.
    fn redact(&self, text: &str) -> String {
        text.into()
    }

    /// Gives how long a request may wait for its turn before the server even starts on it. That wait is no timeout.
    fn longest_queue(&self) -> Duration {
        Duration::ZERO
    }
}

/// A request to the service that a transport leads to.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// What it asks the server to do.
    pub method: Method,
    /// The path and query, from the first slash.
    pub path: String,
    /// The headers to send.
    pub headers: Headers,
    /// The JSON to send.
    pub body: Option<String>,
}

/// The HTTP methods that Rebound uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// It fetches something.
    Get,
    /// It sends a body.
    Post,
    /// It ends a session.
    Delete,
}

/// Joins a server's base URL and a request's path. A base that names a version of its own, as `/v1beta/openai` does,
/// takes the place of the path's `/v1`.
pub fn join_url(base: &str, path: &str) -> String {
    let unversioned = path.strip_prefix("/v1").filter(|rest| rest.starts_with('/') && names_a_version(base));
    format!("{base}{}", unversioned.unwrap_or(path))
}

/// Whether a part of the URL's path is a version, such as `v4`.
pub(crate) fn names_a_version(url: &str) -> bool {
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    url.rsplit("://").next().unwrap_or_default().split('/').skip(1).any(is_version)
}

/// The bytes of a response, in chunks as they arrive.
pub type Body = LocalBoxStream<'static, Result<Vec<u8>, TransportError>>;

/// A response whose body may still be arriving.
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// Its headers. In a browser, these are only those that the server lets a page read.
    pub headers: Headers,
    /// Its body.
    pub body: Body,
}

/// Why no response came, or why its body broke off, in words.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct TransportError(pub String);

impl Request {
    /// Makes a GET request with no headers.
    pub fn get(path: impl Into<String>) -> Self {
        Self { method: Method::Get, path: path.into(), headers: Headers::default(), body: None }
    }

    /// Makes a POST request with this body and no headers.
    pub fn post(path: &str, body: impl ToString) -> Self {
        Self { method: Method::Post, body: Some(body.to_string()), ..Self::get(path) }
    }

    /// Writes it as a command for a POSIX shell. That leaves out the headers, which may hold a key.
    pub fn curl(&self, address: &str) -> String {
        /// The longest body that is passed as an argument, which is well under what any system allows.
        const MAX_ARGUMENT_LENGTH: usize = 30_000;
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        let url = quoted(&join_url(address, &self.path));
        match &self.body {
            // The body is one line of JSON, so it cannot hold the line that ends it.
            Some(body) if body.len() > MAX_ARGUMENT_LENGTH => {
                format!("curl {url} -H 'Content-Type: application/json' --data-binary @- <<'END'\n{body}\nEND\n")
            }
            Some(body) => format!("curl {url} -H 'Content-Type: application/json' -d {}", quoted(body)),
            None => format!("curl {url}"),
        }
    }
}

impl Response {
    /// Makes a response with status 200 and this body.
    pub fn streaming(body: Body) -> Self {
        Self { status: 200, headers: Headers::default(), body }
    }

    /// Makes a response with no headers, whose body is this text.
    pub fn whole(status: u16, text: impl ToString) -> Self {
        Self::of_bytes(status, Headers::default(), text.to_string().into_bytes())
    }

    /// Makes a response whose body is this text, of this media type.
    pub fn typed(status: u16, media_type: &str, text: impl ToString) -> Self {
        Self { headers: [("Content-Type", media_type)].into_iter().collect(), ..Self::whole(status, text) }
    }

    /// Makes a response whose body comes in one chunk.
    pub fn of_bytes(status: u16, headers: Headers, body: Vec<u8>) -> Self {
        Self { status, headers, body: stream::iter([Ok(body)]).boxed_local() }
    }

    /// Gives the wait that the server asks for, rounded up to whole seconds. It may be in milliseconds, seconds or a date.
    pub fn retry_after_s(&self, now: Timestamp) -> Option<u32> {
        let header = |name| self.headers.get(name).map(str::trim);
        let number = |name| header(name)?.parse::<f64>().ok().filter(|it| it.is_finite() && *it >= 0.0);
        let until_date = || {
            let date = httpdate::parse_http_date(header("retry-after")?).ok()?.duration_since(UNIX_EPOCH).ok()?;
            Some(date.saturating_sub(Duration::from_millis(now.0)).as_secs_f64())
        };
        let seconds =
            number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after")).or_else(until_date)?;
        Some(seconds.ceil() as u32)
    }

    /// Reads the whole body as text, for replies that are not streams.
    pub async fn text(mut self) -> Result<String, TransportError> {
        Ok(String::from_utf8_lossy(&self.bytes(32).await?).into_owned())
    }

    /// Reads the whole body, and fails once that is over `limit_mb` megabytes.
    pub async fn bytes(&mut self, limit_mb: usize) -> Result<Vec<u8>, TransportError> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.body.try_next().await? {
            bytes.extend(chunk);
            if bytes.len() > limit_mb << 20 {
                return Err(TransportError(format!("the response is larger than {limit_mb} MB")));
            }
        }
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_wait_is_read_in_every_spelling() {
        let wait = |name, value| {
            let response = Response { headers: [(name, value)].into_iter().collect(), ..Response::whole(429, "") };
            response.retry_after_s(Timestamp(1_784_116_800_000))
        };
        assert_eq!(wait("retry-after-ms", "2500"), Some(3));
        assert_eq!(
            ["1.5", "Wed, 15 Jul 2026 12:00:09 GMT", "-1", "NaN"].map(|it| wait("Retry-After", it)),
            [Some(2), Some(9), None, None]
        );
    }

    #[test]
    fn a_base_with_its_own_version_gets_no_second_one() {
        let urls = ["http://v1.test", "http://a.test/v1beta/openai"].map(|base| join_url(base, "/v1/models"));
        assert_eq!(urls, ["http://v1.test/v1/models", "http://a.test/v1beta/openai/models"]);
    }

    #[test]
    fn a_long_request_goes_to_curl_on_its_input() {
        let curl = Request::post("/api/chat", "x".repeat(150_000)).curl("http://127.0.0.1:1");
        assert!(curl.lines().next().unwrap().ends_with("--data-binary @- <<'END'") && curl.ends_with("x\nEND\n"));
    }
}
