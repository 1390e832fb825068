//! This carries the core's requests over HTTP.

use std::net::IpAddr;

use anyhow::{Context, Result};
use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use rebound_base::text::quote;
use rebound_llm::server::diagnostics::is_plain;
use rebound_llm::transport::{Method, Request, Response, Transport, TransportError, join_url};
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Client, Url};

/// Sends requests to one server.
pub struct HttpTransport {
    /// A request's path is appended to this address, which has no trailing slash.
    pub base: String,
    /// This client follows no redirects. The proxy forwards requests with it too.
    pub client: Client,
}

impl HttpTransport {
    /// Makes a transport for the server at `base`, or fails if that is not a plain web address.
    pub fn new(base: String) -> Result<Self> {
        let url = Url::parse(&base).ok().filter(|url| is_plain(&base) && matches!(url.scheme(), "http" | "https"));
        let url = url.with_context(|| {
            format!("{} is not a web address. Give a host and port, such as 127.0.0.1:11434", quote(&base))
        })?;
        // A request goes to the address that the user gave, and nowhere else.
        let mut builder = Client::builder().redirect(Policy::none());
        if is_loopback(&url) {
            builder = builder.no_proxy();
        }
        if url.scheme() == "http" {
            // Loading certificates would keep a machine with none, such as a slim container, from its own Ollama.
            builder = builder.tls_certs_only([]);
        }
        Ok(Self { base, client: builder.build()? })
    }
}

impl Transport for HttpTransport {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        Box::pin(async move {
            let (url, body) = (join_url(&self.base, &request.path), request.body.unwrap_or_default());
            let mut builder = match request.method {
                Method::Post if request.headers.get("content-type").is_some() => self.client.post(url).body(body),
                Method::Post => self.client.post(url).header(CONTENT_TYPE, "application/json").body(body),
                Method::Get => self.client.get(url),
                Method::Delete => self.client.delete(url),
            };
            for (name, value) in request.headers.iter() {
                builder = builder.header(name, value);
            }
            Ok(into_response(builder.send().await.map_err(transport_error)?))
        })
    }
}

/// Turns reqwest's response into the core's, whose body still streams.
pub fn into_response(response: reqwest::Response) -> Response {
    let status = response.status().as_u16();
    let headers =
        response.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?))).collect();
    let body = stream::try_unfold(response, |mut response| async move {
        let chunk = response.chunk().await.map_err(transport_error)?;
        Ok(chunk.map(|chunk| (chunk.to_vec(), response)))
    });
    Response { status, headers, body: body.boxed_local() }
}

/// Keeps only the error's root cause, since the outer layers only say that a request failed.
pub fn transport_error(error: reqwest::Error) -> TransportError {
    TransportError(anyhow::Error::new(error).root_cause().to_string())
}

/// Tells whether the address names this computer, as `localhost` or by a loopback IP address.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Tells whether an address names this port of this computer.
pub fn names_port(address: &str, port: u16) -> bool {
    Url::parse(address).is_ok_and(|url| is_loopback(&url) && url.port_or_known_default() == Some(port))
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn headers_go_both_ways_and_a_redirect_is_not_followed() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let http = HttpTransport::new(format!("http://{}", listener.local_addr().unwrap())).unwrap();
        let server = std::thread::spawn(move || {
            let (mut socket, _) = listener.accept().unwrap();
            let lines = BufReader::new(&socket).lines().map(Result::unwrap);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            write!(socket, "HTTP/1.1 307 Moved\r\nLocation: /b\r\nRetry-After: 7\r\nContent-Length: 2\r\n\r\nhi")
                .unwrap();
            head
        });
        let request = Request { headers: [("X-Room", "12")].into_iter().collect(), ..Request::get("/a") };
        let response = http.send(request).await.unwrap();
        assert_eq!((response.status, response.retry_after_s(Default::default())), (307, Some(7)));
        assert_eq!(response.text().await.unwrap(), "hi");
        assert!(server.join().unwrap().contains(&"x-room: 12".to_owned()));
    }
}
