//! This is the HTTP side of the commands that listen: accepting connections, and the routes that they share.

pub mod access_control;
pub mod forward;
pub mod model_routes;
pub mod page;
pub mod watch_routes;

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result};
use http_body_util::{BodyExt, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rebound_llm::transport::Response;
use tokio::net::TcpListener;

/// This limits a body that is read. The others stream through, at any size.
const MAX_BODY_MB: usize = 32;

/// A route gives a response, or the status and reason with which to refuse the request.
pub type RouteResult = Result<Response, (u16, String)>;

/// Listens on loopback. With port 0, that is on any free port.
pub async fn listen(port: u16) -> Result<TcpListener> {
    listen_on((Ipv4Addr::LOCALHOST, port).into()).await
}

/// Listens at this address, which other computers may be able to reach.
pub async fn listen_on(address: SocketAddr) -> Result<TcpListener> {
    let listener = TcpListener::bind(address).await;
    listener.with_context(|| {
        format!("Port {} cannot be used on {}. Choose another with --port", address.port(), address.ip())
    })
}

/// Serves for ever. `connect` gives the function that answers the requests of one connection.
pub async fn serve<Answer>(listener: TcpListener, connect: impl Fn(SocketAddr) -> Answer)
where
    Answer: AsyncFn(Parts, Incoming) -> Response + 'static,
{
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            // The program is most likely out of file handles, and other connections will close.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        // Without this, each token would wait for the next.
        stream.set_nodelay(true).ok();
        let answer = connect(peer);
        tokio::task::spawn_local(async move {
            let service = service_fn(|request: hyper::Request<Incoming>| async {
                let (request, body) = request.into_parts();
                Ok::<_, Infallible>(forward::outgoing(answer(request, body).await))
            });
            // An error here is a client that hung up, or a stream that was cut on purpose.
            http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await.ok();
        });
    }
}

/// Reads a request's body, or gives the status and reason with which to refuse it.
pub async fn read_body(body: Incoming) -> Result<Bytes, (u16, String)> {
    read_body_within(body, MAX_BODY_MB).await
}

/// Does the same under a lower limit.
pub async fn read_body_within(body: Incoming, limit_mb: usize) -> Result<Bytes, (u16, String)> {
    let too_large = |_| (413, format!("rebound reads a request of up to {limit_mb} MB"));
    Ok(Limited::new(body, limit_mb << 20).collect().await.map_err(too_large)?.to_bytes())
}
