//! A server's key. It joins a request at the last moment, so that nothing which records or shows one can hold it.

use futures::future::LocalBoxFuture;
use futures::{StreamExt, TryStreamExt};

use super::{Request, Response, Transport, TransportError, lines};

/// A shorter one could be an ordinary word of a reply.
const SHORTEST_HIDDEN_IN_A_REPLY: usize = 8;

/// It has no `Debug`, `Display` or `Serialize`, on purpose.
#[derive(Clone, PartialEq)]
pub struct Key(String);

impl Key {
    /// `None` for a blank text.
    pub fn read(typed: &str) -> Result<Option<Self>, &'static str> {
        let key = typed.trim().trim_start_matches("Bearer ");
        if !key.chars().all(|c| c.is_ascii_graphic()) {
            return Err("a key has only ASCII letters, digits and signs, and no gaps");
        }
        Ok((!key.is_empty()).then(|| Self(key.into())))
    }
}

pub struct Keyed<T> {
    pub inner: T,
    pub key: Option<Key>,
}

impl<T> Keyed<T> {
    pub fn sign(&self, request: &mut Request) {
        if let Some(Key(key)) = &self.key {
            request.headers.add("Authorization", format!("Bearer {key}"));
        }
    }
}

impl<T: Transport> Transport for Keyed<T> {
    fn send(&self, mut request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        let Some(Key(key)) = self.key.clone() else { return self.inner.send(request) };
        self.sign(&mut request);
        Box::pin(async move {
            let response = self.inner.send(request).await?;
            if response.status == 200 && key.len() < SHORTEST_HIDDEN_IN_A_REPLY {
                return Ok(response);
            }
            // Some servers quote a key in their error, and errors go into the trace.
            let body = lines(response.body).map_ok(move |line| line.replace(&key, "[key]").into_bytes());
            Ok(Response { body: body.boxed_local(), ..response })
        })
    }
}
