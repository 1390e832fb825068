//! `rebound proxy` does the listening, forwarding and saving around `rebound_proxy`, which has no I/O.

mod access_control;
mod forward;
mod log;
mod routes;
mod trace_files;

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::pin::pin;
use std::rc::Rc;
use std::time::{Duration, Instant};

use access_control::AccessControl;
use anyhow::{Context, Result, ensure};
use clap::Args;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use log::Log;
use rebound_base::text::list;
use rebound_core::config::{Policy, Scenario};
use rebound_core::wording::faults;
use rebound_demo::sample::catalogue;
use rebound_llm::server::diagnostics::base_url;
use rebound_proxy::{Proxy, control_api};
use reqwest::Url;
use routes::Routes;
use tokio::net::TcpListener;
use tokio::sync::watch as changes;
use trace_files::TraceFiles;

use crate::clock::SystemClock;
use crate::exit_status::ExitStatus;
use crate::http::{HttpTransport, is_loopback};
use crate::{input_files, policy_flag, terminal};

/// The proxy waits this long between two tries at the traces that it could not save.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// Says where the proxy listens and forwards to, and what it stages, defends and saves.
#[derive(Args)]
pub struct Flags {
    /// The model server: Ollama, or one that speaks OpenAI's or Anthropic's API
    #[arg(long, value_name = "URL")]
    upstream: String,
    /// Where it listens, on 127.0.0.1 only. With 0, any free port
    #[arg(long, value_name = "N", default_value_t = 11435)]
    port: u16,
    /// Stage the faults of a scenario file, or of a link copied from the page, under its seed and limits
    #[arg(long, value_name = "FILE|LINK")]
    scenario: Option<String>,
    /// Defend the agent, as Basic, Guarded, or a mix such as Fragile+retry would
    #[arg(long, value_name = "NAME", value_parser = policy_flag::policy)]
    policy: Option<Policy>,
    /// Where each conversation is saved as it grows
    #[arg(long, value_name = "FOLDER", default_value = "rebound-traces")]
    traces: PathBuf,
    /// Serve this one-file build of the page, dist/rebound.html, for watching
    #[arg(long, value_name = "FILE")]
    ui: Option<PathBuf>,
}

/// Serves until Ctrl-C or SIGTERM, and then saves what is left and prints a summary.
pub async fn run(flags: &Flags) -> Result<ExitStatus> {
    let (scenario, upstream) = (scenario(flags)?, HttpTransport::new(base_url(&flags.upstream))?);
    let read = |path: &PathBuf| std::fs::read(path).with_context(|| input_files::cannot_open(path));
    let page = flags.ui.as_ref().map(read).transpose()?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, flags.port)).await;
    let listener =
        listener.with_context(|| format!("Port {} cannot be used. Choose another with --port", flags.port))?;
    let address = listener.local_addr()?;
    let is_itself = Url::parse(&upstream.base)
        .is_ok_and(|url| is_loopback(&url) && url.port_or_known_default() == Some(address.port()));
    ensure!(!is_itself, "The upstream is the proxy itself. Give --upstream the model server's address.");

    let mut traces = TraceFiles::open(&flags.traces)?;
    let (announce, changed) = changes::channel(());
    let proxy =
        Proxy::new(scenario, Rc::new(SystemClock), Rc::new(catalogue()), Box::new(move || announce.send_replace(())));
    let routes = Rc::new(Routes { proxy, upstream, access: AccessControl::new()?, log: Log::default(), page, changed });
    terminal::print(start_message(&routes, &format!("http://{address}"), flags))?;
    tokio::select! {
        () = serve(listener, &routes) => {}
        told = save_until_stopped(&routes, &mut traces) => told?,
    }
    routes.proxy.close_abandoned(true);
    save_and_report(&routes, &mut traces).await;
    traces.retry().await;
    terminal::print(routes.log.summary(&routes.proxy.notices).chain(traces.unsaved_notice()))?;
    Ok(ExitStatus::Holds)
}

/// Reads the scenario, if there is one. Its own defences are not used: only `--policy` turns any on.
fn scenario(flags: &Flags) -> Result<Scenario> {
    let mut scenario = flags.scenario.as_deref().map(input_files::scenario).transpose()?.unwrap_or_default();
    scenario.policy.defences = flags.policy.clone().map(|policy| policy.defences).unwrap_or_default();
    Ok(scenario)
}

fn start_message(routes: &Routes, address: &str, flags: &Flags) -> Vec<String> {
    let scenario = routes.proxy.scenario.borrow();
    let or_none = |text: String| if text.is_empty() { "none".into() } else { text };
    let how = if routes.page.is_some() { "open it in a browser" } else { "paste it on the page, under Tools" };
    vec![
        format!(
            "Listening on {address} in front of {}. OpenAI's clients add /v1, and Anthropic's do not.",
            routes.upstream.base
        ),
        format!("Faults: {}", or_none(faults::faults(&scenario, &catalogue()).join("; "))),
        format!("Defences: {}", or_none(list(scenario.policy.defences.iter().map(|defence| defence.name())))),
        format!("Traces: {}", flags.traces.display()),
        format!("To watch, {how}: {address}{}#{}{}", control_api::ROOT, control_api::PREFIX, routes.access.token),
    ]
}

async fn serve(listener: TcpListener, routes: &Rc<Routes>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The program is most likely out of file handles, and other connections will close.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        // Without this, each token would wait for the next.
        stream.set_nodelay(true).ok();
        let routes = routes.clone();
        tokio::task::spawn_local(async move {
            let service = service_fn(|request| async { Ok::<_, Infallible>(routes.answer(request).await) });
            // An error here is a client that hung up, or a stream that was cut on purpose.
            http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await.ok();
        });
    }
}

/// Saves and reports behind the requests, so that it delays none. It returns when told to stop, and never in mid-save.
async fn save_until_stopped(routes: &Routes, traces: &mut TraceFiles) -> std::io::Result<()> {
    let (mut stop, mut last_retry) = (pin!(stop_signal()), Instant::now());
    loop {
        tokio::select! {
            told = &mut stop => return told,
            () = tokio::time::sleep(Duration::from_millis(50)) => {}
        }
        routes.proxy.close_abandoned(false);
        save_and_report(routes, traces).await;
        if last_retry.elapsed() > RETRY_PAUSE {
            traces.retry().await;
            last_retry = Instant::now();
        }
    }
}

async fn save_and_report(routes: &Routes, traces: &mut TraceFiles) {
    routes.log.report_notices(&routes.proxy.notices);
    for session in routes.proxy.take_changed() {
        traces.save(&session).await;
        routes.log.report(&session);
    }
}

#[cfg(unix)]
async fn stop_signal() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminated = signal(SignalKind::terminate())?;
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = terminated.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn stop_signal() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
