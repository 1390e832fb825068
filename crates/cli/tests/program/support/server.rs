//! This HTTP server listens on loopback, and answers each request as a function of the test's says.

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures::{Stream, StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Bytes, Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::{JoinHandle, JoinSet};

/// A running server. It stops when it is dropped.
pub struct Server {
    /// Its address, such as `http://127.0.0.1:40123`.
    pub url: String,
    open_replies: Arc<AtomicUsize>,
    task: JoinHandle<()>,
    /// This socket holds on to the port after `close`, so that the system gives it to no other server.
    _reservation: TcpSocket,
}

/// What the server sends for one request.
#[derive(Clone, Default)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// The headers, by name.
    pub headers: Vec<(&'static str, &'static str)>,
    /// The body, in the chunks in which it is sent.
    pub chunks: Vec<Vec<u8>>,
    /// How long the server waits before it sends anything.
    pub delay: Duration,
    /// Whether the body stays open after its last chunk, until the client hangs up.
    pub hangs: bool,
}

impl Reply {
    /// Makes a reply whose body is one chunk.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, chunks: vec![body.into()], ..Self::default() }
    }

    /// Makes a reply whose body is JSON.
    pub fn json(status: u16, body: serde_json::Value) -> Self {
        Self::new(status, body.to_string())
    }

    /// Makes a reply that never comes, not even its status.
    pub fn never() -> Self {
        Self { delay: Duration::MAX, ..Self::default() }
    }

    /// Adds a header.
    pub fn with_header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.push((name, value));
        self
    }
}

type Handler = Arc<dyn Fn(Request<Bytes>) -> Reply + Send + Sync>;

impl Server {
    /// Starts a server on a port that the system chooses. `handler` gets each request with its whole body.
    pub fn start(handler: impl Fn(Request<Bytes>) -> Reply + Send + Sync + 'static) -> Self {
        let [socket, reservation] = [(); 2].map(|()| TcpSocket::new_v4().unwrap());
        socket.set_reuseaddr(true).and(reservation.set_reuseaddr(true)).unwrap();
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        let address = socket.local_addr().unwrap();
        // Only Linux allows this second bind. Elsewhere the port goes unreserved.
        reservation.bind(address).ok();
        let open_replies = Arc::<AtomicUsize>::default();
        let task = tokio::spawn(serve(socket.listen(1024).unwrap(), Arc::new(handler), open_replies.clone()));
        Self { url: format!("http://{address}"), open_replies, task, _reservation: reservation }
    }

    /// Counts the replies that are still being sent. One that hangs counts until its client hangs up.
    pub fn open_replies(&self) -> usize {
        self.open_replies.load(Ordering::SeqCst)
    }

    /// Cuts every connection and refuses new ones, as a server that has died does.
    pub fn close(&self) {
        self.task.abort();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.close();
    }
}

async fn serve(listener: TcpListener, handler: Handler, open_replies: Arc<AtomicUsize>) {
    // The connections end with this task, since dropping the set aborts them.
    let mut connections = JoinSet::new();
    loop {
        let (stream, _) = listener.accept().await.unwrap();
        stream.set_nodelay(true).ok();
        let (handler, open_replies) = (handler.clone(), open_replies.clone());
        let service = service_fn(move |request| respond(request, handler.clone(), open_replies.clone()));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn respond(
    request: Request<Incoming>,
    handler: Handler,
    open_replies: Arc<AtomicUsize>,
) -> hyper::Result<Response<StreamBody<impl Stream<Item = Result<Frame<Bytes>, Infallible>>>>> {
    let (head, body) = request.into_parts();
    let reply = handler(Request::from_parts(head, body.collect().await?.to_bytes()));
    let open = OpenReply::count_in(open_replies);
    tokio::time::sleep(reply.delay).await;
    let end = if reply.hangs { stream::pending().boxed() } else { stream::empty().boxed() };
    let frames = stream::iter(reply.chunks).chain(end).map(move |chunk| {
        let _for_as_long_as_the_body = &open;
        Ok(Frame::data(chunk.into()))
    });
    let mut response = Response::builder().status(reply.status);
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    Ok(response.body(StreamBody::new(frames)).unwrap())
}

/// One reply, which is counted as open until this is dropped.
struct OpenReply(Arc<AtomicUsize>);

impl OpenReply {
    fn count_in(count: Arc<AtomicUsize>) -> Self {
        count.fetch_add(1, Ordering::SeqCst);
        Self(count)
    }
}

impl Drop for OpenReply {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}
