//! Adds a server's key to a request at the last moment, so that nothing which records or shows a request can hold it.

use futures::future::LocalBoxFuture;
use futures::{StreamExt, TryStreamExt};
use rebound_base::secrets::is_distinctive;

use super::{Request, Response, Transport, TransportError, lines};

/// What stands in a trace where a server quoted its key.
pub const KEY_MARK: &str = "[key]";

/// The key of a server. It has no `Debug`, `Display` or `Serialize`, on purpose.
#[derive(Clone, PartialEq)]
pub struct ApiKey(String);

impl ApiKey {
    /// Reads a key as it was typed, and gives `None` for a blank text.
    pub fn read(typed: &str) -> Result<Option<Self>, &'static str> {
        let key = typed.trim().trim_start_matches("Bearer ");
        if !key.chars().all(|c| c.is_ascii_graphic()) {
            return Err("a key has only ASCII letters, digits and signs, and no gaps");
        }
        Ok((!key.is_empty()).then(|| Self(key.into())))
    }

    /// Gives the key, unless it could be an ordinary word of a reply. A local server is often given "anything" for one.
    pub fn distinctive(&self) -> Option<&str> {
        is_distinctive(&self.0).then_some(&self.0)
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
    /// Adds the key to a request as its `Authorization` header.
    pub fn sign(&self, request: &mut Request) {
        if let Some(ApiKey(key)) = &self.key {
            request.headers.add("Authorization", format!("Bearer {key}"));
        }
    }
}

impl<T: Transport> Transport for AuthTransport<T> {
    fn send(&self, mut request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        let Some(ApiKey(key)) = self.key.clone() else { return self.inner.send(request) };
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

    fn redact(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.into(), |key| key.hide_in(text))
    }
}
