//! Adds a server's key to a request at the last moment, so that nothing which records or shows a request can hold it.

use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::{StreamExt, TryStreamExt};
use rebound_base::secrets::is_distinctive;

use super::{Request, Response, Transport, TransportError, lines};

/// What stands in a trace where a server quoted its key.
pub const KEY_MARK: &str = "[key]";

/// The header by which a request says that it is in Anthropic's format, and its value.
pub const ANTHROPIC_VERSION: (&str, &str) = ("anthropic-version", "2023-06-01");

/// The key of a server. It has no `Debug`, `Display` or `Serialize`, on purpose.
#[derive(Clone, PartialEq)]
pub struct ApiKey {
    secret: String,
    /// The header that carries it, if the user has named one.
    header: Option<String>,
}

impl ApiKey {
    /// Reads a key as it was typed, and gives `None` for a blank text.
    pub fn read(typed: &str) -> Result<Option<Self>, &'static str> {
        let key = typed.trim().trim_start_matches("Bearer ");
        if !key.chars().all(|c| c.is_ascii_graphic()) {
            return Err("a key has only ASCII letters, digits and signs, and no gaps");
        }
        Ok((!key.is_empty()).then(|| Self { secret: key.into(), header: None }))
    }

    /// Has the key sent in the header with this name. With a blank name, it stays a bearer token.
    pub fn in_header(self, name: &str) -> Result<Self, &'static str> {
        let name = name.trim().trim_end_matches(':');
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            return Err("a header's name has only ASCII letters, digits and hyphens");
        }
        let is_usual = name.is_empty() || name.eq_ignore_ascii_case("authorization");
        Ok(Self { header: (!is_usual).then(|| name.into()), ..self })
    }

    /// Gives the key, unless it could be an ordinary word of a reply. A local server is often given "anything" for one.
    pub fn distinctive(&self) -> Option<&str> {
        is_distinctive(&self.secret).then_some(&self.secret)
    }

    /// Replaces the key with [`KEY_MARK`] wherever `text` has it.
    pub(crate) fn hide_in(&self, text: &str) -> String {
        self.distinctive().map_or_else(|| text.into(), |key| text.replace(key, KEY_MARK))
    }
}

/// A transport that sends a key with each request, and hides it in each response.
pub struct AuthTransport<T> {
    /// The transport that carries the requests.
    pub inner: T,
    /// The key. With `None`, requests and responses pass unchanged.
    pub key: Option<ApiKey>,
}

impl<T> AuthTransport<T> {
    /// Adds the key to a request as a bearer token, unless it belongs in another header.
    pub fn sign(&self, request: &mut Request) {
        let Some(ApiKey { secret, header }) = &self.key else { return };
        match header {
            Some(name) => request.headers.add(name, secret),
            None => request.headers.add("Authorization", format!("Bearer {secret}")),
        }
        // Anthropic reads this header, and most gateways that speak its format read the other.
        if request.headers.get(ANTHROPIC_VERSION.0).is_some() {
            request.headers.add("x-api-key", secret);
        }
    }
}

impl<T: Transport> Transport for AuthTransport<T> {
    fn send(&self, mut request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        let Some(ApiKey { secret: key, .. }) = self.key.clone() else { return self.inner.send(request) };
        self.sign(&mut request);
        Box::pin(async move {
            let response = self.inner.send(request).await?;
            if response.status == 200 && !is_distinctive(&key) {
                return Ok(response);
            }
            // Some servers quote a key in their error, and errors go into the trace.
            let body = lines(response.body).map_ok(move |line| line.replace(&key, KEY_MARK).into_bytes());
            Ok(Response { body: body.boxed_local(), ..response })
        })
    }

    fn longest_queue(&self) -> Duration {
        self.inner.longest_queue()
    }

    fn redact(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.into(), |key| key.hide_in(text))
    }
}
