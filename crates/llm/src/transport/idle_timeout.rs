//! Puts a limit on silence, for whoever holds a reply until it is whole.

use std::rc::Rc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use rebound_base::time::{Clock, format_duration, timeout};

use super::{Request, Response, Transport, TransportError};

/// Gives up when nothing comes for `limit`. A reply that keeps coming may take as long as it likes.
pub struct IdleTimeout<'a> {
    /// The transport that carries the requests.
    pub inner: &'a dyn Transport,
    /// The clock that the limit runs on.
    pub clock: Rc<dyn Clock>,
    /// The longest wait for the headers, and then for each chunk.
    pub limit: Duration,
}

impl Transport for IdleTimeout<'_> {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        let limit = self.limit;
        let silence = move || TransportError(format!("nothing came for {}", format_duration(limit)));
        Box::pin(async move {
            let response = timeout(self.clock.as_ref(), limit + self.inner.longest_queue(), self.inner.send(request))
                .await
                .ok_or_else(silence)??;
            let body = stream::unfold((response.body, self.clock.clone()), move |(mut body, clock)| async move {
                let chunk =
                    timeout(clock.as_ref(), limit, body.next()).await.unwrap_or_else(|| Some(Err(silence())))?;
                Some((chunk, (body, clock)))
            });
            Ok(Response { body: body.boxed_local(), ..response })
        })
    }
}
