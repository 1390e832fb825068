//! Defines the seam between Rebound and any HTTP service: a request goes in, and a status, headers and bytes come out.

use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;
use futures::{StreamExt, TryStreamExt, stream};

use super::Headers;

/// The way to one HTTP service. Dropping the future or the body cancels the request.
pub trait Transport {
    /// Sends a request, and gives the response as soon as its headers have come.
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>>;

    /// Hides in `text` any key that this transport sends.
    fn redact(&self, text: &str) -> String {
        text.into()
    }
}

/// A request to the service that a transport leads to.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The path and query, from the first slash.
    pub path: String,
    /// The headers to send.
    pub headers: Headers,
    /// The JSON to send. A request with a body is a POST, and any other a GET.
    pub body: Option<String>,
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
        Self { path: path.into(), headers: Headers::default(), body: None }
    }

    /// Makes a POST request with this body and no headers.
    pub fn post(path: &str, body: impl ToString) -> Self {
        Self { body: Some(body.to_string()), ..Self::get(path) }
    }

    /// Writes it as a command for a POSIX shell. That leaves out the headers, which may hold a key.
    pub fn curl(&self, address: &str) -> String {
        /// The longest body that is passed as an argument, which is well under what any system allows.
        const MAX_ARGUMENT_LENGTH: usize = 30_000;
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        let url = quoted(&format!("{address}{}", self.path));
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

    /// Gives the wait that `Retry-After` asks for, if it counts seconds.
    pub fn retry_after_s(&self) -> Option<u32> {
        self.headers.get("retry-after")?.trim().parse().ok()
    }

    /// Reads the whole body as text, for replies that are not streams.
    pub async fn text(mut self) -> Result<String, TransportError> {
        Ok(String::from_utf8_lossy(&self.bytes(8).await?).into_owned())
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
    fn a_long_request_goes_to_curl_on_its_input() {
        let curl = Request::post("/api/chat", "x".repeat(150_000)).curl("http://127.0.0.1:1");
        assert!(curl.lines().next().unwrap().ends_with("--data-binary @- <<'END'") && curl.ends_with("x\nEND\n"));
    }
}
