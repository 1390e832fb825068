//! `rebound serve` serves the page, and relays the model on the same origin: to this computer alone, or to a room.

mod admission;
mod invitation;
mod queue;
mod read_ahead;
mod room;
mod upstream;

use std::net::{IpAddr, Ipv4Addr};
use std::rc::Rc;

use anyhow::{Result, ensure};
use clap::Args;
use hyper::Method;
use hyper::body::Incoming;
use hyper::header::{HOST, ORIGIN};
use hyper::http::request::Parts;
use maud::html;
use rebound_llm::WireFormat;
use rebound_llm::transport::Response;
use rebound_proxy::room::MARKER_ID;
use room::Room;
use tokio::net::TcpListener;
use upstream::Upstream;

use crate::exit_status::ExitStatus;
use crate::http::names_port;
use crate::processes::{self, stop_signal};
use crate::server::page::{Page, PageFlag};
use crate::server::{RouteResult, access_control, model_routes};
use crate::{model_server, server, terminal};

/// Besides chat, these are all the routes that the page uses.
const OTHER_ROUTES: [&str; 6] = ["/api/version", "/api/tags", "/api/show", "/api/ps", "/api/pull", "/v1/models"];

/// Names the model server, and says who may use it.
#[derive(Args)]
pub struct Flags {
    /// Ollama, or a server that speaks OpenAI's or Anthropic's API, whose key is read from REBOUND_API_KEY. By default 127.0.0.1:11434
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// Where it listens. With 0, any free port
    #[arg(long, value_name = "N", default_value_t = 11436)]
    port: u16,
    /// Let anyone on your network who has the join code use your model. Without this, only this computer can connect
    #[arg(long)]
    share: bool,
    /// The model that the room gets. By default a Gemma 4, else the first that can use tools
    #[arg(long, value_name = "NAME", requires = "share")]
    model: Option<String>,
    /// How many of the room's requests reach the model at once. The server must allow it too
    #[arg(long, value_name = "N", default_value_t = 1, requires = "share", value_parser = clap::value_parser!(u8).range(1..=64))]
    parallel: u8,
    /// Share only on this one of the computer's addresses
    #[arg(long, value_name = "IP", requires = "share")]
    listen: Option<IpAddr>,
    /// The name by which the room reaches this computer. By default, its address on the local network
    #[arg(long, value_name = "HOST", requires = "share", value_parser = invitation::host_name)]
    name: Option<String>,
    #[command(flatten)]
    page: PageFlag,
}

/// Serves until Ctrl-C or SIGTERM.
pub async fn run(flags: &Flags) -> Result<ExitStatus> {
    let (page, upstream) = (flags.page.required_page()?, Upstream::new(flags.upstream.as_deref())?);
    let listener = match flags.share {
        true => server::listen_on((flags.listen.unwrap_or(Ipv4Addr::UNSPECIFIED.into()), flags.port).into()).await?,
        false => server::listen(flags.port).await?,
    };
    let is_itself = names_port(upstream.address(), listener.local_addr()?.port());
    ensure!(!is_itself, "The upstream is rebound serve itself. Give --upstream the model server's address.");
    let serving = async {
        match flags.share {
            true => serve_a_room(flags, listener, page, upstream).await,
            false => serve_this_computer(listener, page, upstream).await,
        }
    };
    tokio::select! {
        served = serving => served?,
        told = stop_signal() => told?,
    }
    Ok(ExitStatus::Holds)
}

async fn serve_this_computer(listener: TcpListener, page: Page, upstream: Upstream) -> Result<()> {
    let address = listener.local_addr()?;
    terminal::print([format!("Open http://{address}"), format!("The model comes from {}.", upstream.address())])?;
    let shared = Rc::new((marked(page, upstream.typed_format(), false), upstream));
    let warn = async {
        if let Err(error) = shared.1.discover("", "Start it, or choose the demo model on the page.").await {
            terminal::eprint(&error.to_string());
        }
    };
    let connect = |_| {
        let shared = shared.clone();
        async move |request: Parts, body| refusing(&request, route_locally(&shared.0, &shared.1, &request, body)).await
    };
    tokio::join!(server::serve(listener, connect), warn);
    Ok(())
}

async fn route_locally(page: &Page, upstream: &Upstream, request: &Parts, body: Incoming) -> RouteResult {
    let path = request.uri.path();
    if !access_control::is_local(&request.headers) {
        return Err((403, "rebound serve only serves this computer. For others, add --share".into()));
    }
    if path == "/" && request.method == Method::GET {
        return Ok(page.answer(request));
    }
    if !OTHER_ROUTES.contains(&path) && WireFormat::ALL.iter().all(|format| format.path() != path) {
        return Err((404, "rebound serve has no such route".into()));
    }
    let body = String::from_utf8_lossy(&server::read_body(body).await?).into_owned();
    upstream.send(path, (request.method == Method::POST).then_some(body)).await
}

async fn serve_a_room(flags: &Flags, listener: TcpListener, page: Page, upstream: Upstream) -> Result<()> {
    let server =
        upstream.discover(flags.model.as_deref().unwrap_or_default(), "Start it, or check --upstream.").await?;
    let model = model_server::choose(&server, flags.model.as_deref())?.clone();
    processes::allow_many_connections();
    let (code, address) = (admission::new_code()?, listener.local_addr()?);
    let (invitation, lines) = invitation::make(&code, address, flags.name.as_deref())?;
    let sharing = format!("Sharing {} from {}. Ctrl-C closes the room.", model.name, upstream.address());
    terminal::print(lines.into_iter().chain([sharing]))?;
    // The page finds Ollama's format and Chat Completions by itself, and goes on from the latter if it has to.
    let format = upstream.typed_format().or(Some(server.wire_format).filter(|it| *it == WireFormat::Anthropic));
    let room = Rc::new(Room {
        page: marked(page, format, true),
        admission: admission::Admission::new(code, address.port()),
        queue: queue::Queue::new(flags.parallel.into()),
        upstream,
        server,
        model,
        invitation,
    });
    let connect = |_| {
        let room = room.clone();
        async move |request: Parts, body| refusing(&request, room.route(&request, body)).await
    };
    server::serve(listener, connect).await;
    Ok(())
}

/// Tells the page that its model is on its own origin.
fn marked(page: Page, format: Option<WireFormat>, is_room: bool) -> Page {
    let marker = html! { meta id=(MARKER_ID) data-route=[format.map(WireFormat::path)] data-room[is_room]; };
    page.with_in_head(&marker.into_string())
}

/// Answers by `route`, unless another site's page has sent the request. That includes a page on another port of this
/// computer, which could otherwise spend the key.
async fn refusing(request: &Parts, route: impl Future<Output = RouteResult>) -> Response {
    let text = |name| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_foreign = text(ORIGIN).is_some_and(|origin| origin.split_once("://").map(|(_, host)| host) != text(HOST));
    let answered = if is_foreign { Err((403, "rebound serve only answers its own page".into())) } else { route.await };
    answered.unwrap_or_else(|(status, reason)| model_routes::refusal(request, status, &reason))
}
